package mrtail

import (
	"bytes"

	"mrtools/internal/period"
	"mrtools/internal/record"
	"mrtools/internal/sealed"
)

// rewriter does what --record-start and --with-name do to lines, and keeps what --since needs.
type rewriter struct {
	starts   func(line []byte) bool // nil if each line is a record
	withName bool
	period   *period.Filter // or nil
	buffer   []byte
}

func (c Config) newRewriter() *rewriter {
	w := &rewriter{withName: c.WithName, period: c.Read.Period}
	if c.RecordStart != nil {
		w.starts = c.RecordStart.NewMatcher().Match
	}
	return w
}

func (w *rewriter) isIdle() bool { return w.starts == nil && !w.withName }

// header returns the line that heads the output.
func (w *rewriter) header(names []byte) (line []byte) {
	if w.withName {
		line = append(line, "source\t"...)
	}
	return append(append(line, names...), '\n')
}

// rewrite takes whole records. Its result is valid until the next call.
func (w *rewriter) rewrite(source sealed.Text, lines []byte) []byte {
	if w.isIdle() {
		return lines
	}
	var prefix []byte
	if w.withName {
		prefix = append(record.AppendValue(nil, []byte(source)), '\t')
	}
	out := w.buffer[:0]
	for line := range bytes.Lines(lines) {
		if len(out) > 0 && w.starts != nil && !w.starts(line[:len(line)-1]) {
			out = record.AppendByte(out[:len(out)-1], '\n')
		} else {
			out = append(out, prefix...)
		}
		out = append(out, line...)
	}
	w.buffer = out
	return out
}
