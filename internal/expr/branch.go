package expr

import (
	"bytes"

	"mrtools/internal/decimal"
	"mrtools/internal/vector"
)

var allPlaces = func() (places [BatchRows]uint16) {
	for i := range places {
		places[i] = uint16(i)
	}
	return places
}()

// scopeStore backs the lists of a scope.
type scopeStore struct {
	rows   []uint32
	places []uint16
}

// keep fills the scope with those of its parent's rows whose test gave holds.
func (s *scope) keep(store *scopeStore, tests []uint8, holds uint8) {
	all := s.parent.rows
	switch tests := tests[:len(all)]; {
	case bytes.IndexByte(tests, holds) < 0:
		s.rows, s.places = all[:0], nil
		return
	case bytes.IndexByte(tests, holds^1) < 0:
		s.rows, s.places = all, allPlaces[:len(all)]
		return
	}
	rows := vector.Resize(&store.rows, len(all))
	places := vector.Resize(&store.places, len(all))
	kept := 0
	for i, test := range tests[:len(all)] {
		rows[kept], places[kept] = all[i], uint16(i) // with no branch to mispredict
		kept += int(test ^ holds ^ 1)
	}
	s.rows, s.places = rows[:kept], places[:kept]
}

func pick[T any](store *[]T, values []T, places []uint16) []T {
	picked := vector.Resize(store, len(places))
	for i, place := range places {
		picked[i] = values[place]
	}
	return picked
}

func scatter[T any](all, values []T, places []uint16) {
	for i, place := range places {
		all[place] = values[i]
	}
}

// gather takes from the values of the parent scope those for the step's own.
func gather(s *step) {
	from, out, places := s.in[0], &s.out, s.scope.places
	*out = *from
	if s.scope.isWhole() {
		return
	}
	switch s.node.form {
	case testForm:
		out.tests = pick(&s.store.tests, from.tests, places)
	case textForm:
		out.texts.Spans = pick(&s.store.spans, from.texts.Spans, places)
	case numberForm:
		if from.numbers.Empty != nil {
			out.numbers.Empty = pick(&s.store.empty, from.numbers.Empty, places)
		}
		if from.numbers.Wide != nil {
			out.numbers.Wide = pick(&s.store.wide, from.numbers.Wide, places)
		} else {
			out.numbers.Units = pick(&s.store.units, from.numbers.Units, places)
		}
	}
}

// finishJoin ends an and or an or: where the first test did not decide, the second does.
func finishJoin(s *step) {
	out := s.newTests()
	copy(out, s.in[0].tests)
	scatter(out, s.in[1].tests, s.branches[0].places)
}

// merge puts together the values of the two branches of a choice.
func merge(s *step) {
	for i, branch := range s.branches {
		if branch.isWhole() {
			s.out = *s.in[i]
			s.spendOn(&s.out.texts) // what counts against a record must not depend on its neighbours
			return
		}
	}
	switch s.node.form {
	case numberForm:
		mergeNumbers(s)
	case textForm:
		mergeTexts(s)
	}
}

func mergeNumbers(s *step) {
	a, b := &s.in[0].numbers, &s.in[1].numbers
	if common, ok := align(a, b); ok {
		out := s.newUnits(common.scale, max(common.bounds[0], common.bounds[1]))
		for side, branch := range s.branches {
			units, factor := s.in[side].numbers.Units, common.factors[side]
			for i, place := range branch.places {
				out[place] = units[i] * factor
			}
		}
	} else {
		out := s.newWide()
		for side, branch := range s.branches {
			for i, place := range branch.places {
				out[place] = s.in[side].numbers.At(i)
			}
		}
	}
	for side, branch := range s.branches {
		if empty := s.in[side].numbers.Empty; empty != nil {
			scatter(s.empties(), empty, branch.places)
		}
	}
}

func mergeTexts(s *step) {
	data, spans := s.newTexts()
	for side, branch := range s.branches {
		texts := &s.in[side].texts
		if !s.spendOn(texts) {
			return
		}
		for i, place := range branch.places {
			from := len(data)
			data = vector.AppendSpan(data, texts.Data, texts.Spans[i])
			spans[place] = Span{From: uint32(from), To: uint32(len(data))}
		}
	}
	s.endUncounted(data)
}

func countTests(s *step) {
	out := s.newUnits(0, 1)
	for i, holds := range s.in[0].tests[:len(out)] {
		out[i] = int64(holds)
	}
}

// repeatNumber is a constant. Its store keeps what it has been filled with.
func repeatNumber(s *step) {
	number, count := s.node.number, len(s.scope.rows)
	if units, scale, small := number.Small(); small && scale <= maxScale && magnitude(units) < maxBound {
		s.out.numbers = Numbers{Units: repeat(&s.store.units, units, count), Scale: scale, Bound: magnitude(units)}
	} else {
		s.out.numbers = Numbers{Wide: repeat[decimal.Number](&s.store.wide, number, max(count, 1))[:count]}
	}
	if s.node.isEmpty {
		s.out.numbers.Empty = repeat(&s.store.empty, true, count)
	}
}

func repeatText(s *step) func() {
	s.out.texts.Data = padded([]byte(s.node.text))
	return func() {
		s.out.texts.Spans = repeat(&s.store.spans, Span{To: uint32(len(s.node.text))}, len(s.scope.rows))
	}
}

func repeat[T any](store *[]T, value T, count int) []T {
	for len(*store) < count {
		*store = append(*store, value)
	}
	return (*store)[:count]
}
