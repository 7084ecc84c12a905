package expr

import (
	"sync"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
)

// isPlainNumber leaves out codes such as 007, which are meant as text.
func isPlainNumber(text string) bool {
	number, err := decimal.Parse([]byte(text))
	return err == nil && (number.String() == text || number.Trim().String() == text)
}

// watchQuotedNumber passes on a test that compares bytes, as its quotes ask. Those may be a habit from SQL, and then
// price>"4" leaves out 12. So it warns, once, if a number would have come out the other way.
func (c *call) watchQuotedNumber(test *node, field *value, holds orders, constant *value) *node {
	bound, _ := decimal.Parse([]byte(constant.node.text))
	var once sync.Once
	return c.node(operation{name: "watch numbers", form: testForm, start: func(s *step) func() {
		left := 100_000 // of the rows that are looked at: parsing costs more than the test
		return func() {
			s.out.tests = s.in[0].tests
			for i, outcome := range s.out.tests[:min(left, len(s.out.tests))] {
				text := s.in[1].texts.At(i)
				if number, err := decimal.Parse(text); err == nil && holds.has(number.Compare(bound)) != outcome {
					once.Do(func() { hint.Say(quotedNumberWarning(field, text, constant)) })
				}
			}
			left = max(0, left-len(s.out.tests))
		}
	}}, test, c.text(field))
}

func quotedNumberWarning(field *value, text []byte, constant *value) error {
	return hint.Errorf("to compare numbers, leave out the quotes; to compare bytes with no warning, use --if, and put the field in text()",
		"%s is compared with %q as text, which for %s gives another answer than as numbers", field.label, constant.node.text, text)
}
