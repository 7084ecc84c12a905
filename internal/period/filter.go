package period

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/window"
)

// Filter keeps the lines of the period as they are stored, for a tool that passes lines on without reading them.
// A line that has no time that can be read, as those of a stack trace, goes with the record before it.
type Filter struct {
	Query
	// Resumes says that an earlier run has shown the logs to have times.
	Resumes bool

	wasKept map[string]bool // the last record of each log
	kept    []byte
}

// Keep takes the next whole lines of a log. header is its line of names, or empty. The result is valid until the next call.
func (f *Filter) Keep(name string, changed time.Time, header string, lines []byte) ([]byte, error) {
	since, until, err := f.Expressions.Bounds()
	if err != nil || len(lines) == 0 {
		return nil, err
	}
	head := lines
	if header != "" {
		head = slices.Concat([]byte(header), []byte{'\n'}, lines)
	}
	q := f.Query
	q.Input.Skip, q.Input.Header = 0, header != ""
	p := newPiece(&q, name, changed, head, lines)
	isKept, isKnown := f.wasKept[name]
	rest, passed := lines, int64(0)
	f.kept = f.kept[:0]
	err = p.eachTime(func(line int64, seconds decimal.Number) {
		isInPeriod := (since == nil || compare(seconds, since) >= 0) && (until == nil || compare(seconds, until) < 0)
		if !isKnown {
			isKept, isKnown = isInPeriod, true
		}
		for ; passed < line-1; passed++ {
			end := bytes.IndexByte(rest, '\n') + 1
			if isKept {
				f.kept = append(f.kept, rest[:end]...)
			}
			rest = rest[end:]
		}
		isKept = isInPeriod
	})
	switch hasNoTimes := !isKnown && !f.Resumes && f.wasKept == nil; {
	case err != nil:
		return nil, unplaced(name, err)
	case hasNoTimes && !record.IsBlank(bytes.TrimSpace(lines)):
		return nil, unplaced(name, cmp.Or(p.bad.First, errNoTimes))
	case !isKnown:
		return lines, nil
	case f.wasKept == nil:
		f.wasKept = map[string]bool{}
	}
	f.wasKept[name] = isKept
	if isKept {
		f.kept = append(f.kept, rest...)
	}
	return f.kept, nil
}

var errNoTimes = hint.Errorf("name its field with --time FIELD", "no record has a time")

func compare(seconds decimal.Number, bound *window.Time) int {
	return seconds.Compare(decimal.New(bound.Seconds, 0).Add(decimal.New(int64(bound.Nanos), 9).Trim()))
}

// unplaced takes the line off a fault, since that counts only the lines at hand.
func unplaced(name string, err error) error {
	remedy := hint.Of(err)
	if placed, ok := errors.AsType[*record.Error](err); ok {
		err = placed.Err
	}
	return hint.With(fmt.Errorf("%s: %w", name, err), remedy)
}
