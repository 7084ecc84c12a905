package expr

import (
	"strconv"

	"mrtools/internal/decimal"
	"mrtools/internal/schema"
)

// kind decides how a value compares.
type kind uint8

const (
	fieldKind  kind = iota // text that may hold a number: a field, a variable, or what a function makes of one
	numberKind             // a number, a calculation or a test
	textKind               // quoted text
	bytesKind              // the result of text
	timeKind               // text that must hold a time
)

// value is an expression that has been checked. It becomes a node of whichever form its user needs.
// It has one of node, branches and set.
type value struct {
	kind  kind
	json  schema.Type
	label string
	at    int // where it starts in its option

	node     *node
	decimals *node // how many are written, for the result of round
	isQuoted bool
	traits
	logOf   *node // the argument, for the result of log
	isField bool  // of the input, as it is

	tagged *node // for a value that a window function has taken from another record: what Tag makes of it, as a Literal

	branches *branches
	set      *value // it names the field to which --set gave this value

	// The conversions so far.
	asText   *node
	asNumber [2]*node // by whether it looks inside set fields
	exact    fraction
}

// traits are what a field of --set keeps of its value.
type traits struct {
	isQuotient bool // its number is cut to 15 digits, and its fraction is exact
	isInstant  bool // it is seconds since 1970, so a text beside it is read as a time
	isExtreme  bool // it is a result of min or max, and so a number or a time
}

// branches is a choice between two values.
type branches struct {
	test    *node
	yes, no *value
}

func numeric(n *node) *value { return &value{kind: numberKind, json: schema.Number, node: n} }
func textual(n *node) *value { return &value{node: n} }
func quoted(n *node) *value {
	return &value{kind: textKind, json: schema.Text, node: n, isQuoted: true}
}

func (p *Program) valueOf(column int) *value {
	if set := p.setAt(column); set != nil {
		return set.value
	}
	v := &value{node: p.columnText(column), isField: true, json: p.origin.Column(column).Type, label: p.origin.FieldName(column)}
	if v.json == schema.Time {
		v.kind = timeKind
	}
	return v
}

func (v *value) isBlank() bool { return v.isQuoted && v.node.text == "" }

// newChoice returns a value of the kind that both branches have. An empty text goes with any kind.
func newChoice(b *branches) *value {
	v, yes, no := &value{branches: b}, b.yes, b.no
	if yes.isBlank() {
		yes = no
	} else if no.isBlank() {
		no = yes
	}
	if yes.kind == no.kind {
		v.kind = yes.kind
	}
	v.traits = traits{isQuotient: yes.isQuotient || no.isQuotient, isInstant: yes.isInstant && no.isInstant}
	if yes.json == no.json {
		v.json = yes.json
	}
	return v
}

// text returns v as it is written.
func (p *Program) text(v *value) *node {
	if v.asText == nil {
		v.asText = p.convertToText(v)
	}
	return v.asText
}

func (p *Program) convertToText(v *value) *node {
	switch b := v.branches; {
	case v.set != nil && v.set.branches == nil && v.kind == numberKind: // printed only for the rows that need it
		return p.text(v.set)
	case v.set != nil:
		return p.hoist(p.text(v.set))
	case b != nil:
		return p.choose(textForm, b.test, p.text(b.yes), p.text(b.no))
	case v.node.form == textForm:
		return v.node
	}
	decimals := v.decimals
	if decimals == nil {
		decimals = p.whole(0)
	}
	return p.node(operation{name: "print", form: textForm, label: v.label, run: printNumbers}, p.number(v), decimals)
}

// tested returns v as tests and readers of times see it: with the texts of --null empty.
func (p *Program) tested(v *value) *node { return p.withoutNulls(p.text(v)) }

// number returns v as a number. Where v is text, junk is a fault.
func (p *Program) number(v *value) *node { return p.numberInside(v, 1) }

const readNumbersName = "number"

// numberInside is number. It looks inside so many levels of set fields, so that a choice among numbers need not be
// printed and read again. With no limit, a chain of fields that each use the last one twice would explode.
func (p *Program) numberInside(v *value, levels int) *node {
	if v.asNumber[levels] == nil {
		v.asNumber[levels] = p.convertToNumber(v, levels)
	}
	return v.asNumber[levels]
}

func (p *Program) convertToNumber(v *value, levels int) *node {
	switch b := v.branches; {
	case v.set != nil && v.kind == numberKind:
		return p.hoist(p.number(v.set))
	case v.set != nil && levels > 0:
		return p.numberInside(v.set, levels-1)
	case b != nil:
		return p.choose(numberForm, b.test, p.numberInside(b.yes, levels), p.numberInside(b.no, levels))
	case v.set != nil || v.node.form == textForm:
		return p.node(operation{name: readNumbersName, form: numberForm, label: v.label, run: readNumbers}, p.ready(p.text(v)))
	case v.node.form == testForm:
		return p.node(operation{name: "1 or 0", form: numberForm, run: countTests}, v.node)
	}
	return v.node
}

// test returns whether v holds: whether it is a number other than 0, or the word true.
func (p *Program) test(v *value) *node {
	switch {
	case v.set != nil && v.set.node != nil && v.set.node.form == testForm:
		return v.set.node
	case v.node != nil && v.node.form == testForm:
		return v.node
	case v.kind == numberKind:
		return p.compareNumbers(p.fraction(v).top, less|greater, p.whole(0))
	}
	return p.node(operation{name: "truth", form: testForm, label: v.label, run: readTruth}, p.tested(v))
}

// ready prepares texts for a parser, which looks for the texts of --null only where it fails.
func (p *Program) ready(texts *node) *node {
	if !p.origin.Nulls.HasNumber {
		return texts
	}
	return p.withoutNulls(texts)
}

func (p *Program) withoutNulls(texts *node) *node {
	if len(p.origin.Nulls.Texts) == 0 {
		return texts
	}
	return p.sameColumn(operation{name: "without nulls", run: dropNulls, dropsNulls: true}, texts)
}

// faultsOf returns a node that meets every fault of v, and does as little else as it can.
func (p *Program) faultsOf(v *value) *node {
	switch b := v.branches; {
	case v.set != nil || v.node != nil && v.node.isColumn:
		return p.constantTest(0)
	case b == nil:
		return v.node
	case v.kind == numberKind:
		return p.number(v)
	default:
		return p.choose(noForm, b.test, p.faultsOf(b.yes), p.faultsOf(b.no))
	}
}

// constant returns the text of a value that must be the same for every record.
func (p *Program) constant(v *value, what string) (string, error) {
	if n := p.text(v); n.isConstant {
		return n.text, nil
	}
	return "", mistakef(v.at, "give it in double quotes, or with --var", "%s cannot depend on the record", what)
}

// wholeConstant returns the value of a node that is the same whole number for every record.
func wholeConstant(n *node) (whole int64, ok bool) {
	units, scale, small := n.number.Small()
	return units, n.isConstant && !n.isEmpty && small && scale == 0
}

func isNumber(text string) bool {
	_, err := decimal.Split([]byte(text))
	return err == nil
}

func isPosition(text string) bool {
	n, err := strconv.Atoi(text)
	return err == nil && n > 0
}
