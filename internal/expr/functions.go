package expr

import (
	"fmt"
	"slices"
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
		{">", "vv", checkComparison}, {">=", "vv", checkComparison}, {"~", "tt", checkMatch}, {"!~", "tt", checkMatch}, {"in", "vv+", checkIn}, {"not in", "vv+", checkIn},
		{"+", "nn", checkSum}, {"-", "nn", checkSum}, {"*", "nn", checkProduct}, {"/", "nn", checkQuotient}, {"%", "nn", checkRemainder},

		{"if", "bvv", checkIf}, {"coalesce", "v+", checkCoalesce},

		{"abs", "n", onTops(absolute)}, {"floor", "n", checkRound}, {"ceil", "n", checkRound}, {"round", "n?n", checkRound},
		{"min", "vv+", checkExtreme}, {"max", "vv+", checkExtreme},
		{"sqrt", "n", onReal(decimal.Number.Sqrt)}, {"exp", "n", onReal(decimal.Number.Exp)}, {"pow", "nn", checkPower},
		{"log", "n", checkLog}, {"log2", "n", logToBase(2)}, {"log10", "n", logToBase(10)},

		{"concat", "t+", onTexts(textForm, concatenate)}, {"len", "t", onTexts(numberForm, countCharacters)},
		{"lower", "t", onTexts(textForm, lower)}, {"upper", "t", onTexts(textForm, upper)}, {"trim", "t", onTexts(textForm, trim)},
		{"substr", "tn?n", checkSubstring}, {"split", "ttn", checkSplit}, {"replace", "ttt", checkReplace},
		{"urldecode", "t", checkURLDecode}, {"text", "t", checkText},

		{"gsub", "ttt", checkSubstitution}, {"extract", "tt", checkExtract},
		{"time", "t?t", checkTime}, {"strftime", "nt", checkStrftime}, {"now", "", checkNow},
		{"hash", "t", onTexts(numberForm, hashTexts)}, {"ip", "t", checkAddress}, {"cidr", "tt+", checkNetworks},
		{"file", "", checkFile}, {"line", "", checkLine}, {"host", "", checkHost},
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
		if _, level := (token{kind: wordToken, text: f.name}).binary(); level == 0 && f.name != "not in" {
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
	case f.name == "in" || f.name == "not in":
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
	spellFormat formatSpelling
}

// apply returns the node that runs the call's function on args.
func (c *call) apply(f form, run func(*step), args ...*node) *node {
	return c.node(operation{name: c.name, form: f, label: c.label, run: run}, args...)
}

// applyWith is apply for a step with a state, which is made from a constant parameter.
func (c *call) applyWith(parameter string, f form, start func(*step) func(), args ...*node) *node {
	return c.node(operation{name: fmt.Sprintf("%s %q", c.name, parameter), form: f, label: c.label, start: start}, args...)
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
	return newChoice(&branches{test, c.args[1], c.args[2]}), nil
}

// checkCoalesce makes a chain of choices.
func checkCoalesce(c *call) (*value, error) {
	last := len(c.args) - 1
	chain := c.args[last]
	for _, arg := range slices.Backward(c.args[:last]) {
		chain = newChoice(&branches{c.present(arg), arg, chain})
	}
	return chain, nil
}

// present tests whether a value is not missing: neither empty, nor blank, nor a text of --null.
func (p *Program) present(v *value) *node {
	if v.kind == numberKind {
		return p.compareNumbers(p.fraction(v).top, anyOrder, p.whole(0))
	}
	return p.node(operation{name: "filled", form: testForm, run: testFilled}, p.tested(v))
}

func checkText(c *call) (*value, error) {
	return &value{kind: bytesKind, json: schema.Text, node: c.text(c.args[0])}, nil
}
