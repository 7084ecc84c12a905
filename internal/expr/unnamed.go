package expr

import (
	"slices"
	"strings"
)

// AddExpression returns a column that is computed as by a last --set, but is no field of the record. It has the
// expression for its name. option is for messages.
func (p *Program) AddExpression(option, text string) (column int, err error) {
	p.compiled = false
	defer func() { p.compiled = true }()
	tree, err := parse(text, 0)
	if err != nil {
		return 0, placed(err, option, text)
	}
	v, err := p.check(tree)
	if err != nil {
		return 0, placed(err, option, text)
	}
	whole := *p
	whole.actions = append(slices.Clip(p.actions), action{node: p.text(v)})
	if !whole.fitsLimit() {
		return 0, errManySteps
	}
	column = firstTagged + len(p.tagged)
	p.tagged = append(p.tagged, &setField{name: strings.Join(strings.Fields(text), " "), column: column, value: v})
	return column, nil
}

// ParenthesesLength returns the length of text up to the parenthesis that closes its first, or else 0.
func ParenthesesLength(text string) int {
	for at, depth := 0, 0; ; {
		t, err := lex(text, at)
		switch at = t.to; {
		case err != nil || t.kind == endToken:
			return 0
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
			if depth == 0 {
				return at
			}
		}
	}
}
