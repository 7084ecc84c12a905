package expr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/window"
)

// fault is a bad record. The steps go on with an empty value for it, and only its first fault counts. It is put into
// words only if it is shown, which most that --skip-bad leaves out are not.
type fault struct {
	row   uint32
	cause error
	step  *step // nil if the cause says it all

	// Of a text that could not be read.
	source *node
	text   []byte
	remedy remedy
}

// remedy gives the hint for a text, or "" for the usual one. It is told how the text's source is spelled.
type remedy func(f *fault, spelling string) string

// fail makes the step's row i a bad record. The cause reads on from the step's source.
func (s *step) fail(i int, cause error) {
	s.faults = append(s.faults, fault{row: s.scope.rows[i], cause: cause, step: s})
}

// failOnText is fail for a text, from one of the step's arguments, that cannot be read. The remedy may be nil.
func (s *step) failOnText(i, arg int, cause error, remedy remedy) {
	s.faults = append(s.faults, fault{s.scope.rows[i], cause, s, s.node.args[arg], s.in[arg].texts.At(i), remedy})
}

// isMissing reports whether a text that could not be read counts as empty.
func (s *step) isMissing(text []byte) bool {
	isBlank := len(text) == 0 || text[0] == ' ' && record.IsBlank(text)
	return isBlank || len(s.origin.Nulls.Texts) > 0 && s.origin.Nulls.Has(text)
}

// isOfCommand reports whether the record is good, and so must not be skipped.
func (f *fault) isOfCommand() bool {
	return errors.Is(f.cause, window.ErrAmbiguous) || f.source != nil && f.source.isConstant
}

func (f *fault) describe() (err error) {
	s := f.step
	if s == nil {
		return f.cause
	}
	if f.source == nil {
		remedy := cmp.Or(hint.Of(f.cause), "leave such records out with --if, or pass over them with if(test,a,b)")
		return hint.Errorf(remedy, "%s %w", s.node.label, f.cause)
	}
	spelling := cmp.Or(f.source.label, s.node.label)
	switch origin, column := s.table.Block.Origin, f.source.column; {
	case f.source.isColumn:
		spelling = spellField(fmt.Sprint(column + 1))
		if names := origin.Names(); column < len(names) && names[column] != "" && !isPosition(names[column]) {
			spelling = spellField(names[column])
		}
		err = origin.BadValue(s.table.Original(int(f.row)), column, f.text, f.cause)
	case f.source.isConstant:
		err = fmt.Errorf("%s %w", record.Excerpt(f.text), f.cause)
	case record.IsNullWord(f.text):
		err = hint.Errorf("if it stands for a missing value, give --null "+hint.Quote(string(f.text)), "%s: %s %w", spelling, record.Excerpt(f.text), f.cause)
	default:
		err = hint.Errorf(record.SkipBadRemedy, "%s: %s %w", spelling, record.Excerpt(f.text), f.cause)
	}
	if f.remedy != nil {
		err = hint.With(err, f.remedy(f, spelling))
	}
	return err
}

func (e *Evaluator) checkWidths() {
	for _, row := range e.all.rows {
		if width := e.table.Width(int(row)); width != e.origin.Width() && e.origin.Width() > 0 {
			e.faults = append(e.faults, fault{row: row, cause: hint.Errorf("give the added field a name, and refer to it by that",
				"the line has %d fields and the first has %d, so the number of an added field is unclear", width, e.origin.Width())})
		}
	}
}

// dropFaults rejects the bad records, in order, and leaves them out of the last scope.
func (e *Evaluator) dropFaults(store *scopeStore) {
	live := e.kept.parent.rows
	e.kept.rows = live
	if len(e.faults) == 0 {
		return
	}
	e.order = e.order[:0]
	for i := range e.faults {
		e.order = append(e.order, uint64(e.faults[i].row)<<32|uint64(i))
	}
	slices.Sort(e.order)
	var bad [BatchRows]uint8
	place := 0
	for i, key := range e.order {
		if i > 0 && key>>32 == e.order[i-1]>>32 {
			continue
		}
		f := &e.faults[uint32(key)]
		for place < len(live) && live[place] < f.row {
			place++
		}
		if f.isOfCommand() {
			e.stop = e.table.Block.At(int(f.row), f.describe())
		} else {
			e.stop = e.table.Block.RejectFunc(int(f.row), f.describe)
		}
		if e.stop != nil {
			for ; place < len(live); place++ {
				bad[place] = 1
			}
			break
		}
		if place < len(live) && live[place] == f.row {
			bad[place] = 1
		}
	}
	e.kept.keep(store, bad[:], 0)
}
