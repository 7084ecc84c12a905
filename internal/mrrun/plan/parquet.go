package plan

import (
	"cmp"
	"sync"

	"mrtools/internal/input"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/parquet"
	"mrtools/internal/store"
)

func (p *Plan) isParquet(e *entry) bool { return p.Spec.Cuts[e.kind].Input.Reads().Binary }

// fetchFooters reads those of objects ahead, side by side, since each takes a few round trips.
func (p *Plan) fetchFooters() {
	const atOnce = 16
	var objects []*entry
	for _, e := range p.inputs {
		if e.Object != nil && p.isParquet(e) {
			e.footer = sync.OnceValues(func() (parquet.Footer, error) { return parquet.ReadFooter(e.Object, e.Object.Size) })
			objects = append(objects, e)
		}
	}
	for first := range min(atOnce, len(objects)) {
		go func() {
			for i := first; i < len(objects); i += atOnce {
				_, _ = objects[i].footer() // it keeps the error
			}
		}()
	}
}

func (e *entry) readFooter(size int64) (footer parquet.Footer, err error) {
	if e.footer != nil {
		return e.footer()
	}
	file, release, err := e.file()
	if err != nil {
		return footer, err
	}
	defer release()
	return parquet.ReadFooter(file, size)
}

// cutParquet passes runs of row groups to use. An input with no path is one piece, as it is stored.
func (c *cutter) cutParquet(e *entry, use func(job.Piece) error) error {
	size, err := e.size()
	footer, unreadable := e.readFooter(size)
	if err := cmp.Or(err, unreadable); err != nil {
		return store.Named(e.Name, err)
	}
	piece := e.Piece
	piece.Columns = footer.Columns
	if e.open != nil {
		piece.To, piece.Whole = size, true
		return use(piece)
	}
	first, rows := 0, int64(0)
	for i, group := range footer.Groups {
		if piece.To > piece.From && c.Block > 0 && e.part < 0 && piece.To >= c.mark(piece.From) {
			piece.Groups = &input.RowGroups{From: first, To: i}
			if err := use(piece); err != nil {
				return err
			}
			first, piece.From, piece.Line, piece.Columns = i, piece.To, rows, nil
		}
		piece.To, rows = piece.To+group.Size, rows+group.Rows
	}
	piece.Groups = &input.RowGroups{From: first, To: len(footer.Groups)}
	piece.Whole = first == 0
	piece.To = max(piece.To, 1)
	return use(piece)
}
