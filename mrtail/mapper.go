package mrtail

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"mrtools/internal/batch"
	"mrtools/internal/hint"
	"mrtools/internal/sealed"
	"mrtools/internal/shell"
	"mrtools/internal/store"
	"mrtools/mrtail/follow"
)

// Under -m a worker makes batches as a run with -c does, so that the command reads the lines as it would in their
// files. But it commits nothing: the command's output and the place after it are the parcel.

// mappedName stands for a file's.
const mappedName = "the output of -m"

func (w *worker) openMapper(from place) (err error) {
	var dir string
	if w.mapper != nil {
		dir = w.mapper.dir
	} else if dir, err = makeScratchDir(); err != nil {
		return err
	}
	c := w.Config
	c.Command, c.Append = c.Map, ""
	c.Read.KeepsCRs, c.Read.Numbered = c.keepsCRs(), true
	w.reader = follow.New(c.Sources, from.Position, c.Read)
	w.mapper = &runner{
		Config: c, state: &state{dir: dir, checkpoint: checkpoint{place: from}},
		rewriter: c.newRewriter(), feed: namedFeed{fileFeed{w.reader}, w.host}, isMapper: true,
	}
	w.mapper.openCollector()
	return nil
}

type namedFeed struct {
	feed
	host string
}

func (f namedFeed) Poll(to follow.Sink) (bool, error) { return f.feed.Poll(namedSink{to, f.host}) }

func (w *worker) sendMapped(out io.Writer, sent *receipt) (stopped *follow.SourceError, err error) {
	r := w.mapper
	defer r.sweep(false)
	clock := time.Now().UTC()
	result, err := r.poll(r.collector)
	p, err := r.finishBatch(&result, clock, err)
	if err != nil {
		return nil, err
	}
	next := checkpoint{place: result.place}
	if p != nil {
		next.place = p.place
		output, err := w.runMapper(p, &next)
		if err == nil {
			err = w.sendOutput(output, out, sent)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, h := range next.overdue() {
		if r.Read.SkipGap {
			delete(next.Held, h.Source)
			result.changed = true
			r.Read.Warn(fmt.Errorf("%s: %d lines from a quote that is not closed are dropped", h.File, countLines(h.Text)))
		} else {
			sent.Faults = append(sent.Faults, noticeOf("", h.fault()))
		}
	}
	r.checkpoint, sent.CaughtUp = next, result.caughtUp
	if result.changed {
		sent.Place, err = json.Marshal(next.place)
	}
	return result.stopped, err
}

// runMapper passes on what the command says, since a worker's own stderr is seen only if it dies.
func (w *worker) runMapper(p *pending, next *checkpoint) (output, error) {
	said := &shell.Tail{Most: 4096}
	w.mapper.stderr = said
	result, err := w.mapper.execute(p, next, []string{"MR_HOST=" + w.host, batch.ClockAt(p.Clock)})
	text := bytes.TrimSpace(said.Bytes())
	switch {
	case err != nil && len(text) > 0:
		return result, hint.With(fmt.Errorf("-m: %w:\n%s", err, text), hint.Of(err))
	case err != nil:
		return result, fmt.Errorf("-m: %w", err)
	case len(text) > 0:
		w.Read.Warn(errors.New(string(text)))
	}
	return result, nil
}

// sendOutput sends the command's output as one piece, which is like a whole file.
func (w *worker) sendOutput(result output, out io.Writer, sent *receipt) error {
	path := w.mapper.path(result.File)
	file, err := os.Open(path)
	if err != nil {
		return store.Named(path, err)
	}
	defer file.Close() //nolint:errcheck // it is only read
	name := sealed.Text(onHost(w.host, mappedName))
	p := piece{Source: name, File: name, Size: result.Size, Modified: time.Now().UTC()}
	if result.Headed && result.Size > 0 {
		header, err := firstLine(file)
		if err != nil {
			return err
		}
		p.Offset, p.Line, p.Title = int64(len(header)), 1, 1
		p.Header, p.Size = sealed.Text(bytes.TrimSuffix(header, []byte{'\n'})), p.Size-p.Offset
	}
	if p.Size == 0 {
		return nil
	}
	lines := io.NewSectionReader(file, p.Offset, p.Size)
	if p.Header != "" { // a piece with none is its own head
		p.Head, err = firstLines(io.NewSectionReader(lines, 0, p.Size))
	}
	sent.Header, sent.Pieces = p.Header, []sentPiece{{Piece: p}}
	_, copyErr := io.Copy(out, lines)
	return store.Named(path, cmp.Or(err, copyErr))
}
