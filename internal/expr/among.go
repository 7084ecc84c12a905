package expr

import (
	"fmt"
	"slices"

	"mrtools/internal/decimal"
)

// checkIn compares a value with each item, as == does. Constants of one kind are looked up at once.
func checkIn(c *call) (*value, error) {
	subject := c.args[0]
	var texts []string
	var numbers []decimal.Number
	for _, item := range c.args[1:] {
		switch n := item.node; {
		case n == nil || !n.isConstant:
		case item.kind == numberKind && !n.isEmpty && !subject.isQuoted:
			numbers = append(numbers, n.number)
		case item.kind != numberKind && subject.kind != numberKind:
			texts = append(texts, n.text)
		}
	}
	switch len(c.args) - 1 {
	case len(texts):
		return numeric(c.applyWith(fmt.Sprintf("%q", texts), testForm, amongTexts(texts), c.text(subject))), nil
	case len(numbers):
		slices.SortFunc(numbers, decimal.Number.Compare)
		return numeric(c.applyWith(fmt.Sprint(numbers), testForm, amongNumbers(numbers), c.number(subject))), nil
	}
	var found *node
	for _, item := range c.args[1:] {
		test, err := c.compare(subject, equal, item)
		if err != nil {
			return nil, err
		} else if found != nil {
			test = c.join(or, found, test)
		}
		found = test
	}
	return numeric(found), nil
}

// fewItems is how many items of a list are tried one by one, which takes no branch that could be mispredicted.
const fewItems = 8

func amongTexts(items []string) func(*step) func() {
	set, prefixes := map[string]bool{}, []prefix{}
	for _, item := range items {
		set[item], prefixes = true, append(prefixes, prefixOfText(item))
	}
	quick := len(items) <= fewItems && !slices.ContainsFunc(prefixes, prefix.isCut)
	return func(s *step) func() {
		return func() {
			texts, out := &s.in[0].texts, s.newTests()
			for i, span := range texts.Spans[:len(out)] {
				if !quick {
					out[i] = bit(set[string(texts.At(i))])
					continue
				}
				own, found := prefixOf(texts.Data, span), uint8(0)
				for _, item := range prefixes {
					found |= bit((own.high^item.high)|(own.low^item.low) == 0)
				}
				out[i] = found
			}
		}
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
