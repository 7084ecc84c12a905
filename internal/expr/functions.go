package expr

import (
	"fmt"
	"strings"

	"mrtools/internal/decimal"
	"mrtools/internal/schema"
)

// function is an operator or a function of the language.
type function struct {
	name string
	// parameters has a letter for each: n for a number, t for a text, b for a test, v for any value.
	// Those after a ? may be left out, and the one before a + may be repeated.
	parameters string
	check      func(*call) (*value, error)
}

// functions is a function, so that start-up builds no table.
func functions() []function {
	return []function{
		{"or", "bb", checkJoin}, {"and", "bb", checkJoin}, {"not", "b", checkNot},
		{"==", "vv", checkComparison}, {"!=", "vv", checkComparison}, {"<", "vv", checkComparison}, {"<=", "vv", checkComparison},
		{">", "vv", checkComparison}, {">=", "vv", checkComparison}, {"~", "tt", checkMatch}, {"!~", "tt", checkMatch}, {"in", "vv+", checkIn},
		{"+", "nn", onNumbers(add)}, {"-", "nn", onNumbers(subtract)}, {"*", "nn", onNumbers(multiply)}, {"/", "nn", onNumbers(divide)},
		{"%", "nn", checkRemainder},

		{"if", "bvv", checkIf}, {"coalesce", "v+", checkCoalesce},

		{"abs", "n", onNumbers(absolute)}, {"floor", "n", checkRound}, {"ceil", "n", checkRound}, {"round", "n?n", checkRound},
		{"min", "nn+", onNumbers(least)}, {"max", "nn+", onNumbers(greatest)},
		{"sqrt", "n", onEach(decimal.Number.Sqrt)}, {"exp", "n", onEach(decimal.Number.Exp)}, {"log", "n", onEach(decimal.Number.Log)},
		{"pow", "nn", onNumbers(power)},

		{"concat", "t+", onTexts(textForm, concatenate)}, {"len", "t", onTexts(numberForm, countCharacters)},
		{"lower", "t", onTexts(textForm, lower)}, {"upper", "t", onTexts(textForm, upper)}, {"trim", "t", onTexts(textForm, trim)},
		{"substr", "tn?n", checkSubstring}, {"split", "ttn", checkSplit}, {"replace", "ttt", onTexts(textForm, replace)},
		{"urldecode", "t", checkURLDecode}, {"text", "t", checkText},

		{"gsub", "ttt", checkSubstitution}, {"extract", "tt", checkExtract},
		{"time", "t?t", checkTime}, {"strftime", "nt", checkStrftime},
		{"hash", "t", onTexts(numberForm, hashTexts)}, {"ip", "t", checkAddress}, {"cidr", "tt+", checkNetworks},
		{"file", "", checkFile}, {"line", "", checkLine},
	}
}

func findFunction(name string) (function, bool) {
	for _, f := range functions() {
		if strings.EqualFold(f.name, name) {
			return f, true
		}
	}
	return function{}, false
}

func functionNames() string {
	var names []string
	for _, f := range functions() {
		if _, level := (token{kind: wordToken, text: f.name}).binary(); level == 0 {
			names = append(names, f.name)
		}
	}
	return strings.Join(names, " ")
}

func (f function) letters() string {
	return strings.TrimSuffix(strings.Replace(f.parameters, "?", "", 1), "+")
}

func (f function) parameter(i int) byte { return f.letters()[min(i, len(f.letters())-1)] }

func (f function) checkCount(s *syntax) error {
	needed, _, _ := strings.Cut(strings.TrimSuffix(f.parameters, "+"), "?")
	count, repeats := len(s.args), strings.HasSuffix(f.parameters, "+")
	if count >= len(needed) && (repeats || count <= len(f.letters())) {
		return nil
	}
	wanted := fmt.Sprint(len(needed))
	switch {
	case f.name == "in":
		return mistakef(s.from, "", "the list is empty")
	case repeats:
		wanted += " or more"
	case len(f.letters()) > len(needed):
		wanted += fmt.Sprint(" or ", len(f.letters()))
	}
	return mistakef(s.from, "", "%s takes %s, not %d", f.name, strings.Replace(wanted+" arguments", "1 arguments", "1 argument", 1), count)
}

// call is a use of a function, with its arguments checked.
type call struct {
	*Program
	name, label string
	at          int
	args        []*value
}

// apply returns the node that runs the call's function on args.
func (c *call) apply(f form, run func(*step), args ...*node) *node {
	return c.node(operation{name: c.name, form: f, label: c.label, run: run}, args...)
}

// applyWith is apply for a step with a state, which is made from a constant parameter.
func (c *call) applyWith(parameter string, f form, start func(*step) func(), args ...*node) *node {
	return c.node(operation{name: fmt.Sprintf("%s %q", c.name, parameter), form: f, label: c.label, start: start}, args...)
}

// onNumbers checks a function of one number or two. More are taken two at a time.
func onNumbers(run func(*step)) func(*call) (*value, error) {
	return func(c *call) (*value, error) {
		result := c.number(c.args[0])
		if len(c.args) == 1 {
			result = c.apply(numberForm, run, result)
		}
		for _, arg := range c.args[1:] {
			result = c.apply(numberForm, run, result, c.number(arg))
		}
		return numeric(result), nil
	}
}

func onEach(f func(decimal.Number) (decimal.Number, error)) func(*call) (*value, error) {
	return onNumbers(func(s *step) {
		s.eachNumber(func(a, _ decimal.Number) (decimal.Number, error) { return f(a) })
	})
}

func onTexts(result form, run func(*step)) func(*call) (*value, error) {
	return func(c *call) (*value, error) {
		var args []*node
		for _, arg := range c.args {
			args = append(args, c.text(arg))
		}
		if result == numberForm {
			return numeric(c.apply(result, run, args...)), nil
		}
		return textual(c.apply(result, run, args...)), nil
	}
}

func checkJoin(c *call) (*value, error) {
	how := and
	if c.name == "or" {
		how = or
	}
	return numeric(c.join(how, c.test(c.args[0]), c.test(c.args[1]))), nil
}

func checkNot(c *call) (*value, error) { return numeric(c.not(c.test(c.args[0]))), nil }

func checkIf(c *call) (*value, error) {
	test := c.test(c.args[0])
	return newChoice(&branches{test, test, c.args[1], c.args[2]}), nil
}

// checkCoalesce makes a chain of choices. A text of --null is empty if any of the values is a number.
func checkCoalesce(c *call) (*value, error) {
	result := c.args[len(c.args)-1]
	amongNumbers := false
	for _, arg := range c.args {
		amongNumbers = amongNumbers || arg.kind == numberKind
	}
	for i := len(c.args) - 2; i >= 0; i-- {
		b := &branches{yes: c.args[i], no: result}
		b.test, b.numberTest = c.present(b.yes, amongNumbers), c.present(b.yes, true)
		result = newChoice(b)
	}
	return result, nil
}

// present tests whether a value is not empty. As a number, it is empty if it is blank or a text of --null.
func (p *Program) present(v *value, asNumber bool) *node {
	if v.kind == numberKind {
		return p.compareNumbers(p.number(v), less|equal|greater, p.whole(0))
	}
	texts := p.text(v)
	if asNumber {
		return p.node(operation{name: "filled", form: testForm, run: testFilled}, p.withoutNulls(texts))
	}
	return p.compareTexts(texts, less|greater, p.constantText(""))
}

func checkText(c *call) (*value, error) {
	return &value{kind: textKind, json: schema.Text, node: c.text(c.args[0])}, nil
}
