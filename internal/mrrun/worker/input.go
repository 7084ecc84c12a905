package worker

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"strconv"
	"sync"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/plan"
	"mrtools/internal/mrrun/protocol"
	"mrtools/internal/store"
	"mrtools/internal/wire"
)

func (w *worker) input(ctx context.Context, piece job.Piece, use func(io.Reader) error) error {
	switch {
	case piece.Descriptor != 0 && !w.setup.Remote:
		return plan.ReadPiece(piece, w.inherited[piece.Descriptor-3], use)
	case plan.Reachable(piece):
		return plan.ReadPiece(piece, nil, use)
	}
	stored, arriving := io.Pipe()
	defer stored.Close() //nolint:errcheck // it cannot fail
	go func() {
		arriving.CloseWithError(wire.Download(ctx, w.driver, protocol.OpInput, protocol.Range{File: piece.File, From: piece.From, To: piece.To}, arriving))
	}()
	return use(stored)
}

// copyParquet points pieces to a copy of their file, if this host cannot see it. A reader needs all of it to read any.
func (w *worker) copyParquet(pieces []job.Piece) error {
	for i, piece := range pieces {
		if piece.Groups == nil || plan.Reachable(piece) {
			continue
		}
		stored, _ := w.copies.LoadOrStore(piece.File, sync.OnceValues(func() (string, error) {
			dir, err := w.site.Scratch()
			path := filepath.Join(dir, "input-"+strconv.Itoa(piece.File))
			return path, cmp.Or(err, store.WritePart(path, fromDriver(w.driver.Context(), w.driver, protocol.OpInput, protocol.Range{File: piece.File, To: piece.Stamp.Size})))
		}))
		copyOnce, _ := stored.(func() (string, error))
		path, err := copyOnce()
		if err != nil {
			return err
		}
		pieces[i].Path, pieces[i].Stamp = path, plan.Stamp(path)
	}
	return nil
}
