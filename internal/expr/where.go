package expr

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/window"
)

// test is FIELD OP VALUE.
type test struct {
	field, operator, value string
	isQuoted               bool
}

const operatorList = "the operators are = != == < <= > >= ~ !~"

// cutTest splits text at its first operator.
func cutTest(text string) (t test, ok bool) {
	for i := range len(text) {
		for _, operator := range [...]string{"==", "!=", "!~", "<=", ">=", "=", "~", "<", ">"} {
			if value, found := strings.CutPrefix(text[i:], operator); found {
				t = test{field: strings.TrimSpace(text[:i]), operator: operator, value: strings.TrimLeft(value, " ")}
				if inner := strings.TrimRight(t.value, " "); len(inner) >= 2 && isQuote(inner[0]) && inner[len(inner)-1] == inner[0] {
					t.value, t.isQuoted = inner[1:len(inner)-1], true
				}
				return t, true
			}
		}
	}
	return test{}, false
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }

func (t test) isPattern() bool { return strings.HasSuffix(t.operator, "~") }
func (t test) byBytes() bool   { return t.isQuoted || t.operator == "=" || t.operator == "!=" }

// quoted spells the test with its value in quotes.
func (t test) quoted() string { return "--where " + hint.Quote(t.field+t.operator+`"`+t.value+`"`) }

func (p *Program) addWhere(text string) error {
	t, err := p.parseWhere(text)
	if err != nil {
		return fmt.Errorf("bad value %q for --where: %w", text, err)
	}
	column, err := p.ParseColumn(t.field)
	if err != nil {
		if tree, notExpression := parse(t.field, 0); notExpression == nil && (tree.isCall || tree.kind == fieldToken) && hint.Of(err) != "" {
			err = hint.With(err, "an expression needs --if "+hint.Quote(t.field+p.spellTest(t, ""))+"; otherwise "+hint.Of(err))
		}
		return err
	}
	n, err := p.checkWhere(t, p.valueOf(column))
	if err != nil {
		return fmt.Errorf("bad value %q for --where: %w", text, err)
	}
	p.actions = append(p.actions, action{n, true})
	return nil
}

// parseWhere refuses the tests that would silently mean something else.
func (p *Program) parseWhere(text string) (test, error) {
	t, ok := cutTest(text)
	if !ok {
		remedy := operatorList
		if tree, err := parse(text, 0); err == nil && tree.isCall {
			remedy = "an expression needs --if " + hint.Quote(text)
		}
		return t, hint.Errorf(remedy, "want FIELD OP VALUE")
	}
	if t.field == "" {
		return t, errors.New("no field stands before the operator")
	}
	for _, foreign := range [...]string{"=~", "=>", "=<", "<>", "===", "!=="} {
		if at := strings.Index(text, t.operator); len(foreign) == len(t.operator)+1 && strings.HasPrefix(text[at:], foreign) {
			return t, hint.Errorf(operatorList+"; put a value that starts like one in quotes", "there is no operator %s", foreign)
		}
	}
	if expression, several := p.translate(text); several {
		remedy := "write --if " + hint.Quote(expression)
		if !t.isQuoted && (t.byBytes() || t.isPattern()) {
			remedy += "; if it is all one value, write " + t.quoted()
		}
		return t, hint.Errorf(remedy, "it goes on with another test")
	}
	if p.namesField(t) {
		return t, hint.Errorf("to compare with that field, write --if "+hint.Quote(p.spellTest(t, t.field))+"; to compare with the text, "+t.quoted(),
			"%s is the name of a field", strings.TrimSpace(t.value))
	}
	return t, nil
}

// namesField reports whether the value of a test could be meant as a field or a variable.
func (p *Program) namesField(t test) bool {
	name := strings.TrimSpace(t.value)
	if t.isQuoted || t.isPattern() || name == "" || isNumber(name) {
		return false
	}
	if field, err := lex(name, 0); err == nil && field.kind == fieldToken && field.to == len(name) {
		if name = field.text; isPosition(name) {
			positions, ok := p.origin.Positions(name)
			return ok && positions.End <= p.origin.DeclaredWidth() || p.origin.Has(name)
		}
	}
	// Someone who has spelled the field in another case may have done so with both.
	fieldIsSimilar, fieldIsExact := p.exactColumn(t.field)
	similar, exact := p.exactColumn(name)
	return exact || similar && fieldIsSimilar && !fieldIsExact || p.variables[name] != nil
}

func (p *Program) checkWhere(t test, field *value) (*node, error) {
	holds, bare := ordersOf(t.operator), strings.TrimRight(t.value, " ")
	switch {
	case t.isPattern():
		matches, err := checkMatch(&call{Program: p, name: t.operator, args: []*value{field, textual(p.constantText(t.value))}})
		if err != nil {
			return nil, err
		}
		return matches.node, nil
	case t.byBytes():
		return p.compareTexts(field.node, holds, p.constantText(t.value)), nil
	case startsWithDate(bare):
		return p.compareWithDate(field.node, t.operator, bare), nil
	}
	number, err := decimal.Parse([]byte(t.value))
	if err != nil {
		return nil, hint.Errorf(p.valueRemedy(t), "%q %w", t.value, err)
	}
	return p.compareNumbers(p.number(field), holds, p.constantNumber(number)), nil
}

// valueRemedy is for a value that should be a number, or a date in ISO 8601's form.
func (p *Program) valueRemedy(t test) string {
	text := bytes.TrimSpace([]byte(t.value))
	spell := func(format string) string {
		if format != "" {
			format = "," + quote(format)
		}
		return "--if " + hint.Quote("time("+spellField(t.field)+format+")"+t.operator+"time("+quote(string(text))+format+")")
	}
	parser := window.NewParser("", p.zone, p.now)
	_, noTime := parser.ParseTime(text)
	tree, noExpression := parse(t.value, 0)
	switch asBytes := "to compare bytes, put the value in quotes: " + t.quoted(); {
	case len(text) == 0:
		return "to find empty fields, write --where " + hint.Quote(t.field+"=")
	case noTime == nil:
		return "to compare times, write " + spell("")
	case len(window.GuessFormats(text)) > 0:
		return "if the field's dates are like 2026-03-31, write the value so; otherwise " + parser.Remedy(text, noTime, spell)
	case noExpression == nil && tree.isComparison():
		return "give each test a --where of its own, with its field first"
	case noExpression != nil && bytes.ContainsAny(text, digits):
		return "write a plain number, with no unit and nothing between its thousands, as in 1234.5; " + asBytes
	case noExpression == nil && tree.isCall:
		return "an expression needs --if " + hint.Quote(spellField(t.field)+t.operator+t.value) + "; " + asBytes
	case noExpression == nil:
		return "if it is a field, write --if " + hint.Quote(spellField(t.field)+t.operator+t.value) + "; " + asBytes
	default:
		return asBytes
	}
}
