package expr

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mrtools/internal/decimal"
	"mrtools/internal/expr/spec"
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
func (t test) isText() bool    { return t.isQuoted || t.operator == "=" || t.operator == "!=" }

// ifOperator returns the operator as --if spells it.
func (t test) ifOperator() string {
	if t.operator == "=" {
		return "=="
	}
	return t.operator
}

// quoted spells the test with its value in quotes.
func (t test) quoted() string { return "--where " + hint.Quote(t.field+t.operator+`"`+t.value+`"`) }

func (p *Program) addWhere(text string, steps []spec.Step) error {
	t, err := p.parseWhere(text)
	if err != nil {
		return fmt.Errorf("bad value %q for --where: %w", text, err)
	}
	column, err := p.ParseColumn(t.field)
	setsField := func(s spec.Step) bool {
		name, _, _ := p.parseTarget(s.Text)
		return s.Option() == "--set" && name == t.field
	}
	if err != nil && slices.ContainsFunc(steps, setsField) {
		return hint.With(err, "--where sees only the input's fields; after the --set, write --if "+hint.Quote(p.spellTest(t, t.field)))
	} else if err != nil {
		if tree, notExpression := parse(t.field, 0); notExpression == nil && (tree.isCall || tree.kind == fieldToken) && hint.Of(err) != "" {
			err = hint.With(err, "an expression needs --if "+hint.Quote(t.field+p.spellTest(t, ""))+"; otherwise "+hint.Of(err))
		}
		return err
	}
	holds, err := p.checkWhere(t, p.valueOf(column))
	if err != nil {
		return fmt.Errorf("bad value %q for --where: %w", text, err)
	}
	p.actions = append(p.actions, action{holds.node, true})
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
		if !t.isQuoted && (t.isText() || t.isPattern()) {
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
	bothInOtherCase := similar && fieldIsSimilar && !fieldIsExact
	return exact || bothInOtherCase || p.variables[name] != nil
}

// checkWhere makes the test that --if does of the same field, operator and value.
func (p *Program) checkWhere(t test, field *value) (*value, error) {
	constant := quoted(p.constantText(t.value))
	switch {
	case t.isPattern() || t.isText():
	case p.isTime(constant):
		constant.kind, constant.isQuoted = timeKind, false
	default:
		number, err := decimal.Parse([]byte(t.value))
		if err != nil {
			return nil, p.badValue(t, err)
		}
		constant = numeric(p.constantNumber(number))
	}
	f, _ := findFunction(t.ifOperator())
	spellFormat := func(format string) string {
		return "--if " + hint.Quote(spellTime(spellField(t.field))(format)+p.spellTest(t, ""))
	}
	return f.check(&call{Program: p, name: f.name, label: t.field, args: []*value{field, constant}, spellFormat: spellFormat})
}

// badValue is for a value that should be a number or a time.
func (p *Program) badValue(t test, notNumber error) error {
	if text := strings.TrimSpace(t.value); decimal.StartsLike(text, "9999-99") {
		_, notTime := p.newComparedTimes().read([]byte(text))
		return hint.Errorf("write a time as 2026-03-31 or 2026-03-31T09:00:00+02:00", "%q %w", t.value, cmp.Or(notTime, notNumber))
	}
	return hint.Errorf(p.valueRemedy(t), "%q %w", t.value, notNumber)
}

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
	length := strings.TrimPrefix(string(text), "-")
	_, noLength := window.ParseLength(length)
	tree, noExpression := parse(t.value, 0)
	switch byBytes := "to compare bytes, put the value in quotes: " + t.quoted(); {
	case len(text) == 0:
		return "to find empty fields, write --where " + hint.Quote(t.field+"=")
	case noLength == nil:
		asIf := func(value string) string { return "--if " + hint.Quote(spellField(t.field)+t.operator+value) }
		ago := "for that long ago, write " + asIf("now()-"+length)
		if text[0] == '-' {
			return ago
		}
		return ago + "; for so many seconds, " + asIf(length) + "; a plain number takes no unit"
	case len(window.GuessFormats(text)) > 0:
		return "if the field's dates are like 2026-03-31, write the value so; otherwise " + parser.Remedy(text, noTime, spell)
	case noExpression == nil && tree.isComparison():
		return "give each test a --where of its own, with its field first"
	case noExpression != nil && bytes.ContainsAny(text, digits):
		return "write a plain number, with no unit and nothing between its thousands, as in 1234.5; " + byBytes
	case noExpression == nil && tree.isCall:
		return "an expression needs --if " + hint.Quote(spellField(t.field)+t.operator+t.value)
	case noExpression == nil:
		return "if it is a field, write --if " + hint.Quote(spellField(t.field)+t.operator+t.value) + "; " + byBytes
	default:
		return byBytes
	}
}
