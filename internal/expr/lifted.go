package expr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"mrtools/internal/schema"
	"mrtools/internal/window"
)

// Call is a call of a window function. Its methods declare hidden columns: those of the arguments, which
// StoreArguments fills, and those of the results, which the function must.
type Call struct {
	Name  string // in lower case
	Stage int

	program *Staged
	tree    *syntax
	args    []*value
	err     error

	picksValue bool // the result is one of the argument's texts
	wantsTags  bool
}

// Result is what a call stands for in its expression.
type Result struct{ value *value }

// Count returns the number of arguments.
func (c *Call) Count() int { return len(c.args) }

// CheckCount refuses a call with too few arguments, or too many.
func (c *Call) CheckCount(least, most int) error {
	return function{name: c.Name, parameters: strings.Repeat("v", least) + "?" + strings.Repeat("v", most-least)}.checkCount(c.tree)
}

// WholeCall stands for the argument of a mistake that is in none.
const WholeCall = -1

// Mistake returns an error that points at an argument.
func (c *Call) Mistake(arg int, remedy, message string) error {
	at := c.tree.from
	if arg != WholeCall {
		at = c.args[arg].at
	}
	return mistakef(at, remedy, "%s", message)
}

// Length returns an argument that is written as a length of time, such as 7d, or is a variable that holds one.
func (c *Call) Length(arg int) (length time.Duration, ok bool) {
	text := c.tree.args[arg].source
	if variable := c.program.variables[text]; variable != nil {
		text = variable.node.text
	}
	length, err := window.ParseLength(text)
	return length, err == nil && !isNumber(text)
}

// WholeConstant returns an argument that is a plain whole number, or a variable that holds one. A calculation is
// none, since it would hide a unit.
func (c *Call) WholeConstant(arg int) (whole int64, ok bool) {
	if _, isLength := c.Length(arg); isLength || c.tree.args[arg].isCall {
		return 0, false
	}
	return wholeConstant(c.program.number(c.args[arg]))
}

func (c *Call) argument(n *node) (column int) {
	stage := c.program.stages[c.Stage]
	if i := slices.Index(stage.outputs, n); i >= 0 {
		return stage.columns[i]
	}
	column = c.program.columns
	c.program.columns++
	stage.outputs, stage.columns = append(stage.outputs, n), append(stage.columns, column)
	return column
}

// Numbers declares an argument as numbers.
func (c *Call) Numbers(arg int) (column int) {
	c.err = cmp.Or(c.err, notQuoted(c.args[arg], "a number"))
	return c.argument(c.program.number(c.args[arg]))
}

// Ones declares a column of 1 for every record.
func (c *Call) Ones() (column int) { return c.argument(c.program.whole(1)) }

// Presence declares a column of 1 where an argument has a value, and otherwise 0.
func (c *Call) Presence(arg int) (column int) {
	return c.argument(c.program.number(numeric(c.program.present(c.args[arg]))))
}

// Texts declares an argument as it is written.
func (c *Call) Texts(arg int) (column int) { return c.argument(c.text(arg)) }

func (c *Call) text(arg int) *node {
	if c.wantsTags {
		return c.program.taggedText(c.args[arg], schema.Literal)
	}
	return c.program.text(c.args[arg])
}

// PresentTexts is Texts, but a missing value is empty however it is written.
func (c *Call) PresentTexts(arg int) (column int) {
	p, v := c.program, c.args[arg]
	return c.argument(p.choose(textForm, p.present(v), c.text(arg), p.constantText("")))
}

// NumbersOrTimes declares an argument as Program.NumbersOrTimes does, and as it is written.
func (c *Call) NumbersOrTimes(arg int, kind *OrderedKind) (numbers, texts int) {
	p, v := c.program, c.args[arg]
	ordered := p.numberOrTime(v, kind)
	// The texts are of no use beside numbers, and copying them would take longer than all the rest.
	written := p.constantText("")
	if ordered != p.number(v) {
		written = p.node(operation{name: "written times", form: textForm, run: func(s *step) {
			s.out.texts = s.in[0].texts
			if !kind.HoldsTimes() {
				clear(s.newSpans(s.in[0].texts.Data))
			}
		}}, p.text(v), ordered)
	}
	return c.argument(ordered), c.argument(written)
}

func (c *Call) result(f form, load func(*Column, *step)) (column int, n *node) {
	p := c.program
	column = p.columns
	p.columns++
	n = p.node(operation{name: fmt.Sprint("hidden ", column), form: f, label: shorten(c.tree.source), run: func(s *step) { load(&s.Hidden[column], s) }})
	p.readyAfter[n], p.results[n] = c.Stage+1, column
	return column, n
}

// NumberResult declares a result of numbers.
func (c *Call) NumberResult() (column int, r Result) {
	column, n := c.result(numberForm, (*Column).loadNumbers)
	return column, Result{numeric(n)}
}

// TextResult declares a result of texts, which have a type.
func (c *Call) TextResult(t schema.Type) (column int, r Result) {
	column, n := c.result(textForm, (*Column).loadTexts)
	for _, arg := range c.args {
		n.mayBreakLine = n.mayBreakLine || c.program.text(arg).mayBreakLine
	}
	r.value = &value{node: n, json: t}
	if t == schema.Number {
		r.value.kind = numberKind
	}
	return column, r
}

// ResultLike declares a result of texts that an argument has had.
func (c *Call) ResultLike(arg int) (column int, r Result) {
	like := c.args[arg]
	c.picksValue = like.kind != numberKind && like.kind != timeKind
	column, r = c.TextResult(like.json)
	r.value.kind, r.value.isInstant = like.kind, like.isInstant
	if like.kind == textKind { // only a constant is quoted
		r.value.kind = bytesKind
	}
	return column, r
}

// ExtremeResult declares a result of texts that are numbers or times, as an argument's values are.
func (c *Call) ExtremeResult(arg int) (column int, r Result) {
	if kind := c.args[arg].kind; kind == numberKind || kind == timeKind {
		return c.ResultLike(arg)
	}
	column, r = c.TextResult(schema.Literal)
	r.value.isExtreme = true
	return column, r
}

// Mean returns a sum divided by a count, which must be above zero.
func (c *Call) Mean(sum, count Result) Result {
	top, bottom := sum.value.node, count.value.node
	division := &call{Program: c.program.Program, label: shorten(c.tree.source)}
	return Result{quotient(division.divide(top, bottom), fraction{top, bottom})}
}
