package follow

import (
	"path/filepath"

	"mrtools/internal/source"
)

// Lag is how much of a source is unread.
type Lag struct {
	Name          string
	Offset, Bytes int64 // Offset is in the live file
	Err           error // why the source cannot be read on
}

// Measure returns the lag of each source, and changes no file. With no operands it takes all that the position
// knows. The reader cannot be used afterwards.
func (r *Reader) Measure() ([]Lag, error) {
	if len(r.operands) == 0 {
		r.recallOperands()
	}
	r.SkipGap = false
	if _, err := r.Poll(nil); err != nil && r.faults() == nil {
		return nil, err
	}
	var lags []Lag
	for _, s := range r.sources {
		t := s.state()
		lags = append(lags, Lag{Name: string(t.Name), Offset: t.Offset(), Bytes: t.lag, Err: t.fault})
	}
	return lags, nil
}

// Offset returns how far the source's newest file has been read.
func (s *Source) Offset() int64 {
	if len(s.Cursors) == 0 {
		return 0
	}
	return s.Cursors[len(s.Cursors)-1].Offset
}

func (r *Reader) recallOperands() {
	for _, s := range r.position.Sources {
		r.operands = append(r.operands, &operand{text: string(s.Path), rank: len(r.operands), since: r.lastRun})
	}
	for _, glob := range r.position.Operands {
		if glob.Dir == "" {
			continue // version 1 does not say what it is relative to
		}
		o := &operand{text: string(glob.Text), rank: len(r.operands), isGlob: true, since: glob.Since}
		if !filepath.IsAbs(o.text) {
			o.text, o.relativeTo = filepath.Join(source.QuoteGlob(string(glob.Dir)), o.text), string(glob.Dir)
		}
		r.operands = append(r.operands, o)
	}
	for _, glob := range r.position.Exclude {
		r.Exclude = append(r.Exclude, string(glob))
	}
}
