package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

func (p *Program) addVariable(text string) error {
	name, constant, found := strings.Cut(text, "=")
	switch _, isColumn := p.exactColumn(name); {
	case !found || name == "" || spellField(name) != name:
		return fmt.Errorf("bad value %q for --var: want NAME=TEXT, with a name of letters, digits and _", text)
	case p.variables[name] != nil:
		return fmt.Errorf("--var %s was given twice", name)
	case isColumn:
		return hint.Errorf("give the variable another name", "--var %s has the name of a field", name)
	}
	p.variables[name] = textual(p.constantText(constant))
	return nil
}

// exactColumn reports whether the input has a field of just this name. similar is true if case may differ.
func (p *Program) exactColumn(name string) (similar, exact bool) {
	exact = slices.ContainsFunc(p.origin.Declared(), func(column schema.Column) bool { return column.Name == name })
	return exact || p.origin.Has(name) && !p.origin.IsKeyed(), exact
}

func (p *Program) addIf(text string) error {
	test, err := p.checkTest(text)
	p.actions = append(p.actions, action{test, true})
	return err
}

var errCheck = hint.With(errors.New("does not hold"), "to leave such records out, give --skip-bad, or --if in place of --check")

func (p *Program) addCheck(text string) error {
	test, err := p.checkTest(text)
	if err != nil {
		return err
	}
	p.actions = append(p.actions, action{node: p.node(operation{name: "check", label: "--check " + hint.Quote(shorten(text)), run: func(s *step) {
		for i, holds := range s.in[0].tests {
			if holds == 0 {
				s.fail(i, errCheck)
			}
		}
	}}, test)})
	return nil
}

func (p *Program) checkTest(text string) (*node, error) {
	tree, err := parse(text, 0)
	if err != nil {
		return nil, err
	}
	if tree.isComparison() && len(tree.args) == 2 {
		left, right := tree.args[0], tree.args[1]
		if isPosition(left.source) && (right.kind == numberToken || right.kind == textToken) && left.source != right.source {
			return nil, mistakef(left.start, "field "+left.source+" is $"+left.source, "this test is the same for every record")
		}
	}
	v, err := p.check(tree)
	if err == nil {
		err = notQuoted(v, "a test")
	}
	if err != nil {
		return nil, err
	}
	return p.test(v), nil
}

func (p *Program) addSet(text string) error {
	name, end, err := p.parseTarget(text)
	if err != nil {
		return err
	}
	tree, err := parse(text, end)
	if err != nil {
		return err
	}
	v, err := p.check(tree)
	if err != nil {
		return err
	}
	p.actions = append(p.actions, action{node: p.faultsOf(v)})
	field := &value{json: v.json, label: name, set: v, traits: v.traits, logOf: v.logOf}
	if v.kind == numberKind || v.kind == timeKind {
		field.kind = v.kind
	}
	if v.set != nil {
		field.set = v.set
	}
	if err := p.assign(name, field); err != nil {
		return &mistake{0, err}
	}
	return nil
}

// parseTarget reads the NAME= of --set. The name may be spelled as in a list, or as in an expression.
func (p *Program) parseTarget(text string) (name string, end int, err error) {
	name, _, found := strings.Cut(text, "=")
	end = len(name) + 1
	name = strings.ReplaceAll(strings.TrimSpace(name), `\,`, ",")
	if t, err := lex(text, 0); err == nil && t.kind == fieldToken {
		rest := strings.TrimLeft(text[t.to:], " ")
		name = t.text
		end = len(text) - len(rest) + 1
		found = strings.HasPrefix(rest, "=")
	} else if name != "" && strings.ContainsAny(name[len(name)-1:], "<>!+-*/") || strings.Contains(name, `"`) {
		found = false
	}
	switch {
	case !found || name == "" || strings.HasPrefix(text[end:], "="):
		return "", 0, mistakef(0, "name the field, as in total=price*qty; to keep some records, use --if", "want NAME=EXPR")
	case strings.ContainsAny(name, "\t\r\n"+string([]byte{p.origin.Format.Separator})):
		return "", 0, mistakef(0, "", "a name cannot hold the separator, or the end of a line")
	case name == "0":
		return "", 0, mistakef(0, "set a field, and choose it with -f", "the whole line cannot be set")
	case p.variables[name] != nil:
		return "", 0, mistakef(0, "give the field another name", "%s is a constant of --var", name)
	}
	return name, end, nil
}

// check turns syntax into a value.
func (p *Program) check(s *syntax) (v *value, err error) {
	switch {
	case s.isCall:
		v, err = p.checkCall(s)
	case s.kind == numberToken:
		number, tooLong := decimal.Parse([]byte(s.text))
		v = numeric(p.constantNumber(number))
		if tooLong != nil {
			err = mistakef(s.from, "", "this number %w", tooLong)
		}
	case s.kind == textToken:
		v = quoted(p.constantText(s.text))
	default:
		v, err = p.checkField(s)
	}
	if err != nil {
		return nil, err
	}
	own := *v
	own.label, own.at = shorten(s.source), s.start
	return &own, nil
}

func shorten(source string) string {
	const most = 60
	if len(source) > most {
		return strings.ToValidUTF8(source[:most], "") + "..."
	}
	return source
}

func (p *Program) checkField(s *syntax) (*value, error) {
	if v := p.variables[s.text]; v != nil {
		return v, nil
	}
	if s.text == "0" {
		return textual(p.wholeLine()), nil
	}
	column, err := p.ParseColumn(strings.ReplaceAll(s.text, ",", `\,`))
	if err == nil {
		return p.valueOf(column), nil
	}
	if located, ok := errors.AsType[*record.Error](err); ok && located.InHead {
		err = hint.With(fmt.Errorf("%s: %w", located.File, located.Err), hint.Of(err))
	}
	remedy := hint.Of(err)
	if s.kind == wordToken {
		remedy = "if it is text, write " + quote(s.text) + "; otherwise " + strings.Replace(remedy, "otherwise they count from 1", "without it they are $1, $2 and so on", 1)
	}
	for _, column := range p.origin.Declared() {
		if rest, found := strings.CutPrefix(column.Name, s.text); found && rest != "" && nameLength(rest) == 0 {
			remedy = "the field " + column.Name + " is written " + spellField(column.Name)
		}
	}
	return nil, &mistake{s.from, hint.With(err, remedy)}
}

func (p *Program) checkCall(s *syntax) (*value, error) {
	if p.lift != nil {
		if v, isLifted, err := p.lift(s); isLifted || err != nil {
			return v, err
		}
	}
	f, known := findFunction(s.text)
	if !known {
		return nil, mistakef(s.from, "the functions are "+functionNames(), "there is no function %s", s.text)
	}
	if err := f.checkCount(s); err != nil {
		return nil, err
	}
	c := &call{Program: p, name: f.name, label: shorten(s.source), at: s.from}
	for i, arg := range s.args {
		v, err := p.check(arg)
		if err != nil {
			return nil, err
		}
		switch f.parameter(i) {
		case 'n':
			err = notQuoted(v, "a number")
		case 'b':
			err = notQuoted(v, "a test")
		}
		if err != nil {
			return nil, err
		}
		c.args = append(c.args, v)
	}
	return f.check(c)
}

// notQuoted refuses quoted text that cannot be a number.
func notQuoted(v *value, wanted string) error {
	if !v.isQuoted || v.node.text == "" || isNumber(v.node.text) {
		return nil
	}
	remedy := "a field is written without quotes, as in " + spellField(v.node.text)
	if wanted != "a test" {
		remedy += "; texts are joined by concat(a,b), and a time is read by time(text)"
	}
	return mistakef(v.at, remedy, "want %s, not text", wanted)
}
