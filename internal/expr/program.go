// Package expr is the language of --where, --set, --if and --check.
//
// An expression passes through three forms. The parser makes a tree of syntax. The checker looks up its
// fields and turns it into typed nodes, each of which gives numbers, texts or tests; equal nodes are one node, so a
// field is parsed once. Each thread then turns the nodes into a list of steps, and a step is a loop over a
// column of a batch of rows.
package expr

import (
	"fmt"
	"time"

	"mrtools/internal/batch"
	"mrtools/internal/expr/spec"
	"mrtools/internal/record"
)

// Limits on expressions.
const (
	maxDepth = 250    // of parentheses, calls and signs
	maxSteps = 10_000 // of all options together
)

var errManySteps = fmt.Errorf("the expressions take more than %d operations", maxSteps)

// Program is the options' expressions, bound to the fields of an input. Once its outputs have been declared,
// threads may share it.
type Program struct {
	fields

	zone      *time.Location
	now       time.Time
	variables map[string]*value
	nodes     map[string]*node // by operation and arguments

	// lift, if it is not nil, may check a call in place of the functions.
	lift        func(s *syntax) (v *value, isLifted bool, err error)
	taggedNodes map[taggedKey]*node

	actions   []action
	outputs   []*node
	numbered  bool
	timeIsSet bool // --set makes the time of --since and --until
	compiled  bool // all nodes from now on are for outputs

	expectsVectors bool // see ExpectVectors
}

// action is what one option does to each batch.
type action struct {
	node     *node
	isFilter bool // otherwise the node is evaluated for its faults
}

// Check reports the mistakes that need no input to show.
func Check(o spec.Options) error {
	_, err := Compile(o, &record.Origin{Format: record.TSV})
	return err
}

// UsesLineNumbers reports whether options that pass Check call line.
func UsesLineNumbers(o spec.Options) bool {
	p, err := Compile(o, &record.Origin{Format: record.TSV})
	return err == nil && p.numbered
}

// Compile looks up the options' fields in origin.
func Compile(o spec.Options, origin *record.Origin) (*Program, error) {
	return newProgram(origin).compile(o)
}

func newProgram(origin *record.Origin) *Program {
	return &Program{fields: fields{origin: origin}, now: batch.Now(), variables: map[string]*value{}, nodes: map[string]*node{}}
}

func (p *Program) compile(o spec.Options) (_ *Program, err error) {
	if p.zone, err = o.Location(); err != nil {
		return nil, err
	}
	for _, text := range o.Vars {
		if err := p.addVariable(text); err != nil {
			return nil, err
		}
	}
	for _, text := range o.Where {
		if err := p.addWhere(text, o.Steps); err != nil {
			return nil, err
		}
	}
	for _, step := range o.Steps {
		add := p.addSet
		if step.IsCheck {
			add = p.addCheck
		} else if step.IsFilter {
			add = p.addIf
		}
		if err := add(step.Text); err != nil {
			return nil, placed(err, step.Option(), step.Text)
		}
	}
	if err := p.addPeriod(o); err != nil {
		return nil, err
	}
	p.compiled = true
	if !p.fitsLimit() {
		return nil, errManySteps
	}
	return p, nil
}

// fitsLimit builds the steps once, with every output that a tool could go on to declare.
func (p *Program) fitsLimit() bool {
	b := newBuilder(new(Evaluator), maxSteps)
	b.addActions(p.actions)
	for _, set := range p.sets {
		b.vector(p.text(set.value), b.top)
		b.vector(p.number(set.value), b.top)
	}
	return len(b.e.steps) <= maxSteps
}

// Numbers declares that a column is needed as numbers, and returns its handle for Evaluator.Numbers.
func (p *Program) Numbers(column int) int { return p.output(p.number(p.valueOf(column))) }

// Texts declares that a column is needed as texts, and returns its handle for Evaluator.Texts.
// A computed text never holds the separator or the end of a line.
func (p *Program) Texts(column int) int {
	v := p.valueOf(column)
	texts := p.text(v)
	if p.Computed(column) && (texts.mayBreakLine || p.origin.Format.Separator != '\t') {
		texts = p.node(operation{name: "as a field", form: textForm, label: v.label, run: asField}, texts)
	}
	return p.output(texts)
}

func (p *Program) output(n *node) int {
	p.outputs = append(p.outputs, n)
	return len(p.outputs) - 1
}
