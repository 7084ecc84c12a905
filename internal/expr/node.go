package expr

import (
	"strconv"
	"strings"

	"mrtools/internal/decimal"
)

// form is what a node gives for each row.
type form uint8

const (
	noForm form = iota // it is evaluated only for its faults
	numberForm
	textForm
	testForm
)

// operation is what a node does with its arguments. It has one of run, start and control.
type operation struct {
	name  string // with any parameters, since nodes of one name and the same arguments are one node
	form  form
	label string // its source, for messages

	run     func(*step)
	start   func(*step) (run func()) // for a step with a state of its own
	control control

	mayBreakLine bool // its text may hold a TAB, LF or CR
	dropsNulls   bool // the texts of --null have become empty
	isPart       bool // it is the top or the bottom of a fraction, and so is never printed
}

// control marks the nodes whose arguments are not simply evaluated first.
type control uint8

const (
	noControl control = iota
	choice            // a test, the node for the rows where it holds, and that for the others
	and
	or
	hoisted // its argument cannot fail, and is evaluated for all live rows, so that branches share it
)

// node is an operation on arguments of the right forms.
type node struct {
	operation
	id   int
	args []*node

	inExpression bool // an option uses it, and not only the tool

	isColumn   bool // it is the text of an input's column
	column     int
	comparison *comparison   // if it is such a test
	anyOf      []*comparison // if it is a test of in, the equalities that it stands for

	isConstant bool
	text       string         // of a constant text
	number     decimal.Number // of a constant number, or 1 or 0 for a test
	isEmpty    bool           // the constant number is missing
}

// node returns the one node for an operation on args, which is a constant if they are.
func (p *Program) node(op operation, args ...*node) *node {
	key := strconv.AppendInt([]byte(op.name), int64(op.form), 10)
	constant := len(args) > 0 && op.form != noForm
	for _, arg := range args {
		key = strconv.AppendInt(append(key, 0), int64(arg.id), 10)
		constant = constant && arg.isConstant
		op.mayBreakLine = op.mayBreakLine || arg.mayBreakLine && op.form == textForm
	}
	n := p.nodes[string(key)]
	if n == nil {
		n = &node{operation: op, id: len(p.nodes), args: args, inExpression: !p.compiled}
		p.nodes[string(key)] = n
		if constant {
			n = p.fold(n)
			p.nodes[string(key)] = n
		}
	}
	return n
}

// fold evaluates a node whose arguments are constants. If that fails the node stays, since it may lie in a
// branch that no record takes.
func (p *Program) fold(n *node) *node {
	const longest = 4096
	e := &Evaluator{origin: p.origin, room: longest}
	b := newBuilder(e, maxSteps)
	folded := b.vector(n, b.top)
	e.all.rows = []uint32{0}
	if !e.runSteps() || len(e.faults) > 0 {
		return n
	}
	switch n.form {
	case numberForm:
		if folded.numbers.IsEmpty(0) {
			return p.noNumber()
		}
		return p.constantNumber(folded.numbers.At(0))
	case testForm:
		return p.constantTest(folded.tests[0])
	}
	return p.constantText(string(folded.texts.At(0)))
}

func (p *Program) constantText(text string) *node {
	n := p.node(operation{name: strconv.Quote(text), form: textForm, label: quote(text), mayBreakLine: strings.ContainsAny(text, "\t\n\r"), start: repeatText})
	n.isConstant, n.text = true, text
	return n
}

func (p *Program) constantNumber(number decimal.Number) *node {
	n := p.node(operation{name: number.String() + " ", form: numberForm, label: number.String(), run: repeatNumber})
	n.isConstant, n.number = true, number.Trim()
	return n
}

func (p *Program) whole(n int64) *node { return p.constantNumber(decimal.New(n, 0)) }

func (p *Program) noNumber() *node {
	n := p.node(operation{name: "empty", form: numberForm, run: repeatNumber})
	n.isConstant, n.isEmpty = true, true
	return n
}

func (p *Program) constantTest(holds uint8) *node {
	n := p.node(operation{name: "holds " + strconv.Itoa(int(holds)), form: testForm, run: func(s *step) {
		for i := range s.newTests() {
			s.out.tests[i] = holds
		}
	}})
	n.isConstant, n.number = true, decimal.New(int64(holds), 0)
	return n
}

func (p *Program) columnText(column int) *node {
	p.need = max(p.need, column+1)
	n := p.node(operation{name: "column " + strconv.Itoa(column), form: textForm, run: readColumn})
	n.isColumn, n.column = true, column
	return n
}

// sameColumn returns the node for an operation after which a column's text still stands for that column.
func (p *Program) sameColumn(op operation, texts *node) *node {
	op.form = textForm
	op.label = texts.label
	op.dropsNulls = op.dropsNulls || texts.dropsNulls
	n := p.node(op, texts)
	if !n.isConstant {
		n.isColumn, n.column = texts.isColumn, texts.column
	}
	return n
}

func (p *Program) not(test *node) *node {
	return p.node(operation{name: "not", form: testForm, run: func(s *step) {
		out := s.newTests()
		for i, holds := range s.in[0].tests[:len(out)] {
			out[i] = holds ^ 1
		}
	}}, test)
}

func (p *Program) join(how control, a, b *node) *node {
	return p.node(operation{name: "join " + strconv.Itoa(int(how)), form: testForm, control: how}, a, b)
}

func (p *Program) choose(f form, test, yes, no *node) *node {
	if test.isConstant && test.number.Sign() != 0 {
		return yes
	} else if test.isConstant {
		return no
	}
	return p.node(operation{name: "if", form: f, control: choice}, test, yes, no)
}

func (p *Program) hoist(n *node) *node {
	if len(n.args) == 0 {
		return n
	}
	return p.node(operation{name: "hoisted", form: n.form, label: n.label, control: hoisted}, n)
}
