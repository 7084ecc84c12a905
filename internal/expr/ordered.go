package expr

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"mrtools/internal/decimal"
	"mrtools/internal/schema"
	"mrtools/internal/window"
)

// OrderedKind learns whether the values of a minimum or a maximum are numbers or times. They cannot be both.
// It is safe for concurrent use.
type OrderedKind struct{ kind atomic.Uint32 }

const (
	undecided = iota
	allNumbers
	allTimes
)

// Admit reports whether a value of one kind goes with those so far.
func (k *OrderedKind) Admit(isTime bool) bool {
	wanted := uint32(allNumbers + bit(isTime))
	if k.kind.Load() == undecided {
		k.kind.CompareAndSwap(undecided, wanted)
	}
	return k.kind.Load() == wanted
}

// HoldsTimes reports whether a time has been admitted.
func (k *OrderedKind) HoldsTimes() bool { return k.kind.Load() == allTimes }

// MaxTimeLength bounds the texts that NumbersOrTimes takes for times.
const MaxTimeLength = 255

// NumbersOrTimes is Numbers for a column that may hold times instead. They become seconds since 1970.
func (p *Program) NumbersOrTimes(column int, kind *OrderedKind) int {
	if p.HoldsNumbers(column) {
		return p.Numbers(column)
	}
	return p.output(p.numberOrTime(p.valueOf(column), kind))
}

// HoldsNumbers reports whether the input's format says that a column has no times.
func (p *Program) HoldsNumbers(column int) bool {
	return !p.Computed(column) && p.origin.Column(column).Type == schema.Number
}

// Times is Numbers for a column that must hold times.
func (p *Program) Times(column int) int {
	v := p.valueOf(column)
	return p.output(p.node(operation{name: "times", form: numberForm, label: v.label, start: func(s *step) func() {
		return (&orderedReader{step: s, times: p.newComparedTimes()}).readTimes
	}}, p.tested(v)))
}

func (p *Program) numberOrTime(v *value, kind *OrderedKind) *node {
	// Where bad records are skipped, a first record that has a number makes a stray time one of them.
	firstIsNumber := v.node != nil && v.node.isColumn && isNumber(string(p.origin.FirstValue(v.node.column)))
	if v.kind == numberKind || v.isQuotient || firstIsNumber && p.origin.Skips != nil {
		return p.number(v)
	}
	return p.node(operation{name: fmt.Sprintf("number or time %p", kind), form: numberForm, label: v.label, start: func(s *step) func() {
		return (&orderedReader{step: s, kind: kind, times: p.newComparedTimes(), trial: step{Evaluator: s.Evaluator, scope: s.scope}}).read
	}}, p.ready(p.text(v)))
}

// mixError is a value of the other kind. Which records are the bad ones cannot be told, so none may be skipped.
type mixError string

func (e mixError) Error() string        { return string(e) }
func (e mixError) Is(target error) bool { return target == window.ErrAmbiguous }

type orderedReader struct {
	*step
	kind  *OrderedKind
	times comparedTimes
	trial step
}

func (r *orderedReader) read() {
	texts := &r.in[0].texts
	if !r.kind.HoldsTimes() && r.trial.readPlain(texts) {
		r.out.numbers = r.trial.out.numbers
		if hasNone := len(texts.Spans) == 0 || r.out.numbers.Empty != nil && !slices.Contains(r.out.numbers.Empty, false); hasNone || r.kind.Admit(false) {
			return
		}
	}
	r.followOrigin()
	out := r.newWide()
	for i := range out {
		out[i] = r.readOne(i, texts.At(i))
	}
	r.narrow()
}

func (r *orderedReader) followOrigin() {
	if r.table != nil {
		r.times.CountBackFrom(changeOf(r.table.Block))
	}
}

func (r *orderedReader) readOne(i int, text []byte) decimal.Number {
	var mix mixError
	if t, isTime := r.asTime(text); isTime {
		if r.kind.Admit(true) {
			return seconds(t)
		}
		mix = "is a time, but other values are numbers"
	} else if number, err := decimal.Parse(text); err != nil {
		r.noNumber(i, text, err)
		return decimal.Number{}
	} else if r.kind.Admit(false) {
		return number
	}
	r.empties()[i] = true
	r.failOnText(i, 0, cmp.Or(mix, "is a number, but other values are times"), func(_ *fault, spelling string) string {
		return "leave such records out with --if; if the numbers are seconds since 1970, take time(" + spelling + ") in place of the field"
	})
	return decimal.Number{}
}

// asTime takes a text for a time only by its own look, and so never a number.
func (r *orderedReader) asTime(text []byte) (t window.Time, ok bool) {
	if !window.MayBeTime(text) || len(text) > MaxTimeLength || r.isMissing(text) {
		return t, false
	}
	t, err := r.times.ParseTime(text)
	return t, err == nil && t.Form != window.Epoch
}

func (r *orderedReader) readTimes() {
	r.followOrigin()
	texts, out := &r.in[0].texts, r.newWide()
	for i := range out {
		t, err := r.times.ParseTime(texts.At(i))
		out[i] = seconds(t)
		if err == nil {
			continue
		}
		out[i], r.empties()[i] = decimal.Number{}, true
		if !r.isMissing(texts.At(i)) {
			r.failOnText(i, 0, err, func(f *fault, spelling string) string { return r.times.Remedy(f.text, err, spellTime(spelling)) })
		}
	}
	r.narrow()
}

func seconds(t window.Time) decimal.Number {
	if t.Nanos == 0 {
		return decimal.New(t.Seconds, 0)
	}
	return decimal.New(t.Seconds, 0).Add(decimal.New(int64(t.Nanos), 9))
}
