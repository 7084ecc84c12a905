package expr

import (
	"fmt"
	"slices"

	"mrtools/internal/decimal"
	"mrtools/internal/window"
)

// checkIn checks in, which holds if == does for some item, and not in, which holds if != does for all.
func checkIn(c *call) (*value, error) {
	subject, items, isNegated := c.args[0], c.args[1:], c.name == "not in"
	if found, asNumbers := c.lookUp(subject, items); found != nil {
		switch {
		case isNegated && asNumbers:
			found = c.join(and, c.present(subject), c.not(found))
		case isNegated:
			found = c.not(found)
		default:
			found.anyOf = c.equalities(subject, items)
		}
		return numeric(found), nil
	}
	holds, how := equal, or
	if isNegated {
		holds, how = less|greater, and
	}
	var all *node
	for _, item := range items {
		test, err := c.compare(subject, holds, item)
		if err != nil {
			return nil, err
		} else if all != nil {
			test = c.join(how, all, test)
		}
		all = test
	}
	return numeric(all), nil
}

// equalities returns nil unless each item makes a comparison, and they are few enough to try on all statistics.
func (c *call) equalities(subject *value, items []*value) (all []*comparison) {
	const most = 256
	if len(items) > most || !c.origin.IsProjected() {
		return nil
	}
	for _, item := range items {
		test, err := c.compare(subject, equal, item)
		if err != nil || test.comparison == nil {
			return nil
		}
		all = append(all, test.comparison)
	}
	return all
}

// lookUp finds a value among constants of one kind at once. It returns nil if the items are not such.
func (c *call) lookUp(subject *value, items []*value) (found *node, asNumbers bool) {
	var texts []string
	var numbers []decimal.Number
	takesTexts := subject.kind != numberKind && subject.kind != bytesKind && !subject.isExtreme
	takesNumbers := !subject.isQuoted && !subject.isQuotient
	for _, item := range items {
		switch n := item.node; {
		case n == nil || !n.isConstant:
		case item.kind == numberKind && takesNumbers && !n.isEmpty && item.traits == traits{}:
			numbers = append(numbers, n.number)
		case item.kind != numberKind && item.kind != bytesKind && takesTexts && isPlain(n):
			texts = append(texts, c.tested(item).text)
		}
	}
	switch len(items) {
	case len(texts):
		return c.node(operation{name: fmt.Sprintf("in %q", texts), form: testForm, start: c.amongTexts(texts)}, c.tested(subject)), false
	case len(numbers):
		slices.SortFunc(numbers, decimal.Number.Compare)
		return c.node(operation{name: fmt.Sprint("in ", numbers), form: testForm, start: amongNumbers(numbers)}, c.number(subject)), true
	}
	return nil, false
}

// fewItems is how many items of a list are tried one by one, which takes no branch that could be mispredicted.
const fewItems = 8

func (p *Program) amongTexts(items []string) func(*step) func() {
	set := map[string]bool{}
	prefixes := []prefix{}
	instants := map[window.Time]bool{}
	times := p.newComparedTimes()
	for _, item := range items {
		set[item], prefixes = true, append(prefixes, prefixOfText(item))
		if times.isTime([]byte(item)) {
			t, _ := times.read([]byte(item))
			instants[window.Time{Seconds: t.Seconds, Nanos: t.Nanos}] = true
		}
	}
	if len(items) <= fewItems && len(instants) == 0 && !slices.ContainsFunc(prefixes, prefix.isCut) {
		return func(s *step) func() { return func() { findPrefixes(s.newTests(), &s.in[0].texts, prefixes) } }
	}
	return func(s *step) func() {
		times := p.newComparedTimes()
		return func() {
			texts, out := &s.in[0].texts, s.newTests()
			s.slowRows += len(out)
			for i := range out {
				out[i] = bit(set[string(texts.At(i))])
				if out[i] == 0 && len(instants) > 0 {
					t, err := times.read(texts.At(i))
					out[i] = bit(err == nil && instants[window.Time{Seconds: t.Seconds, Nanos: t.Nanos}])
				}
			}
		}
	}
}

func findPrefixes(out []uint8, texts *Texts, items []prefix) {
	for i, span := range texts.Spans[:len(out)] {
		own, found := prefixOf(texts.Data, span), uint8(0)
		for _, item := range items {
			found |= bit((own.high^item.high)|(own.low^item.low) == 0)
		}
		out[i] = found
	}
}

// amongNumbers looks numbers up in a sorted list.
func amongNumbers(items []decimal.Number) func(*step) func() {
	return func(s *step) func() {
		var byScale [maxScale + 1][]int64
		return func() {
			numbers, out := &s.in[0].numbers, s.newTests()
			if numbers.Wide != nil {
				for i, number := range numbers.Wide {
					_, found := slices.BinarySearchFunc(items, number, decimal.Number.Compare)
					out[i] = bit(found)
				}
			} else {
				if byScale[numbers.Scale] == nil {
					byScale[numbers.Scale] = unitsAt(items, numbers.Scale)
				}
				findUnits(out, numbers.Units, byScale[numbers.Scale])
			}
			for i, isEmpty := range numbers.Empty {
				out[i] &^= bit(isEmpty)
			}
		}
	}
}

// unitsAt returns the units of those numbers that have some at a scale.
func unitsAt(numbers []decimal.Number, scale int) []int64 {
	all := []int64{}
	for _, number := range numbers {
		scaled := number.Mul(decimal.New(decimal.Power(scale), 0))
		if units, ok := scaled.Floor(); ok && scaled.Compare(decimal.New(units, 0)) == 0 {
			all = append(all, units)
		}
	}
	return all
}

func findUnits(out []uint8, all, sorted []int64) {
	for i, units := range all[:len(out)] {
		if len(sorted) > fewItems {
			_, found := slices.BinarySearch(sorted, units)
			out[i] = bit(found)
			continue
		}
		var found uint8
		for _, item := range sorted {
			found |= bit(item == units)
		}
		out[i] = found
	}
}
