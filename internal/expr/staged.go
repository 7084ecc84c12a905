package expr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mrtools/internal/expr/spec"
	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// Windows are the functions that look at other records than the one at hand. An evaluator keeps no state, so their
// calls are lifted out of the expressions, as SQL's planners do: the arguments of a call become hidden columns, from
// which the caller works out the results, and those come back as further hidden columns.
type Windows interface {
	// Has reports whether there is a function of a name, in lower case.
	Has(name string) bool
	// Names lists the functions, for a message.
	Names() string
	// Lift declares a call's columns, and returns what it stands for.
	Lift(*Call) (Result, error)
}

// Staged is a program that is cut where it needs the results of window functions. Records pass through the leading
// evaluator, then through that of each stage and its functions, and last through that of NewEvaluator.
type Staged struct {
	*Program
	windows Windows

	leading    []action // those before the first call
	stages     []*stage
	columns    int
	readyAfter map[*node]int // for a node, how many stages must have ended; a hidden result sets it
	results    map[*node]int // the column of each hidden result
	usesPlaces bool

	Limit Limit
}

// stage is the calls that see the same records, and need none of each other's results.
type stage struct {
	cut     int // how many of the program's actions come before it
	actions []action
	outputs []*node
	columns []int // of the outputs
}

// CompileStaged is Compile for expressions that may call window functions.
func CompileStaged(o spec.Options, origin *record.Origin, windows Windows) (*Staged, error) {
	s := &Staged{Program: newProgram(origin), windows: windows, readyAfter: map[*node]int{}, results: map[*node]int{}}
	// The period goes first and alone, since its tests would otherwise be put before actions that have been counted.
	if _, err := s.compile(spec.Options{Period: o.Period, Zone: o.Zone, DefaultZone: o.DefaultZone}); err != nil {
		return nil, err
	}
	s.lift, s.compiled = s.liftCall, false
	o.Period, o.DefaultZone = spec.Period{}, s.zone
	if _, err := s.compile(o); err != nil {
		return nil, err
	}
	s.Limit = s.findLimit(o.Steps)
	done := 0
	for i, stage := range s.stages {
		stage.actions, done = slices.Clone(s.actions[done:stage.cut]), stage.cut
		if origin.Skips != nil { // a record that is skipped must count for no other
			s.addKnownParts(&stage.actions, s.actions[done].node, i, map[*node]bool{})
		}
	}
	if len(s.stages) == 0 {
		s.leading, s.actions = s.actions, nil
		return s, nil
	}
	s.leading = s.stages[0].actions
	s.stages[0].actions = nil
	s.actions = s.actions[done:]
	return s, nil
}

// Limit is a filter that keeps no record whose result in a column is above Most, as rank()<=3 does. No other test
// comes between the first stage and it, and no other stage. Most is 0 if there is no such filter.
type Limit struct{ Column, Most int }

func (s *Staged) findLimit(steps []spec.Step) Limit {
	if len(s.stages) == 0 {
		return Limit{}
	}
	at := s.stages[0].cut
	steps = steps[len(steps)-(len(s.actions)-at):] // each has one action, and they come last
	first := slices.IndexFunc(steps, func(step spec.Step) bool { return step.IsFilter || step.IsCheck })
	at += first
	if first < 0 || steps[first].IsCheck || len(s.stages) > 1 && s.stages[1].cut <= at {
		return Limit{}
	}
	tree, _ := parse(steps[first].Text, 0) // it has been checked
	test := s.actions[at].node
	if !tree.isCall || !slices.Contains([]string{"<=", "<", "=="}, tree.text) || len(test.args) != 2 {
		return Limit{}
	}
	left := test.args[0]
	if left.control == hoisted {
		left = left.args[0]
	}
	column, isResult := s.results[left]
	most, isWhole := wholeConstant(test.args[1])
	if !isResult || !isWhole || tree.args[1].isCall {
		return Limit{}
	}
	return Limit{column, int(max(most, 0))}
}

// addKnownParts adds, for their faults, the parts of n that every record meets and that are known before a stage.
func (s *Staged) addKnownParts(actions *[]action, n *node, stage int, seen map[*node]bool) {
	if seen[n] {
		return
	}
	seen[n] = true
	if s.stagesBefore(n) <= stage {
		*actions = append(*actions, action{node: n})
		return
	}
	args := n.args
	if n.control == choice || n.control == and || n.control == or {
		args = args[:1]
	}
	for _, arg := range args {
		s.addKnownParts(actions, arg, stage, seen)
	}
}

// stagesBefore returns how many stages must have ended before n can be evaluated.
func (s *Staged) stagesBefore(n *node) int {
	count, isKnown := s.readyAfter[n]
	if !isKnown {
		for _, arg := range n.args {
			count = max(count, s.stagesBefore(arg))
		}
		s.readyAfter[n] = count
	}
	return count
}

func (s *Staged) liftCall(tree *syntax) (v *value, isLifted bool, err error) {
	name := strings.ToLower(tree.text)
	s.usesPlaces = s.usesPlaces || name == "file" || name == "line" || name == "host"
	if _, isPlain := findFunction(name); isPlain {
		return nil, false, nil
	} else if !s.windows.Has(name) {
		return nil, false, mistakef(tree.from, "the functions are "+s.windows.Names()+" "+functionNames(), "there is no function %s", tree.text)
	}
	c := &Call{Name: name, program: s, tree: tree}
	needed := 0
	for _, arg := range tree.args {
		v, err := s.check(arg)
		if err != nil {
			return nil, false, err
		}
		c.args, needed = append(c.args, v), max(needed, s.stagesBefore(s.text(v)))
	}
	if needed == len(s.stages) || s.mayHaveDropped() {
		s.stages = append(s.stages, &stage{cut: len(s.actions)})
	}
	c.Stage = len(s.stages) - 1
	result, err := s.windows.Lift(c)
	if err == nil && c.picksValue && s.origin.KeepsTypes() { // a second call carries the value's type
		c.wantsTags = true
		typed, _ := s.windows.Lift(c) // it cannot fail where the first did not
		result.value.tagged = typed.value.node
	}
	return result.value, true, cmp.Or(err, c.err)
}

// mayHaveDropped reports whether the steps since the last stage may leave records out.
func (s *Staged) mayHaveDropped() bool {
	since := s.actions[s.stages[len(s.stages)-1].cut:]
	return slices.ContainsFunc(since, func(a action) bool { return a.isFilter || s.origin.Skips != nil })
}

// Columns returns the number of hidden columns.
func (s *Staged) Columns() int { return s.columns }

// UsesPlaces reports whether an expression asks where a record came from.
func (s *Staged) UsesPlaces() bool { return s.usesPlaces }

// NewLeadingEvaluator returns an evaluator of what comes before the first call, or nil if nothing does.
func (s *Staged) NewLeadingEvaluator() *Evaluator {
	if len(s.leading) == 0 {
		return nil
	}
	return s.newEvaluator(s.leading, nil)
}

// StageEvaluator evaluates the arguments of a stage's calls.
type StageEvaluator struct {
	*Evaluator
	stage *stage
}

// NewStageEvaluator returns an evaluator for one thread.
func (s *Staged) NewStageEvaluator(index int) StageEvaluator {
	stage := s.stages[index]
	return StageEvaluator{s.newEvaluator(stage.actions, stage.outputs), stage}
}

// StoreArguments puts the values of the rows that Run has kept in their hidden columns.
func (e StageEvaluator) StoreArguments(kept []uint32) error {
	for i, output := range e.stage.outputs {
		column := &e.Hidden[e.stage.columns[i]]
		if output.form == numberForm {
			column.storeNumbers(e.Numbers(i), kept, e.table.Len())
			continue
		}
		column.storeTexts(e.Texts(i), kept, e.table.Len())
		if len(column.Texts.Data) > memory.GiB {
			return fmt.Errorf("%s makes more than 1 GiB of text for neighbouring records", output.label)
		}
	}
	return nil
}
