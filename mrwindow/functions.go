package mrwindow

import (
	"strings"

	"mrtools/internal/expr"
	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// function works out the results of one call. It sees every chunk, in order, on one thread.
type function interface {
	// compute fills in the chunk's results.
	compute(*chunk) error
	close()
}

// lookahead is a function that needs later records. Chunks wait until it is ready for them.
type lookahead interface {
	function
	// see is shown each chunk as it arrives, and nil after the last.
	see(*chunk) error
	// ready reports whether compute can have the first of the chunks that wait.
	ready(*chunk) bool
}

// starter makes a function, given its share of the resources.
type starter func(memory.Resources) function

// definition is a row of the table of window functions.
type definition struct {
	name        string // or the start of it, which the name of an aggregate follows
	least, most int    // arguments
	bind        func(b *binder, call *expr.Call, op string) (expr.Result, error)
}

var definitions = []definition{
	{"lag", 1, 2, bindLag},
	{"lead", 1, 2, bindLead},
	{"row", 0, 0, bindRank(rowNumber)},
	{"rank", 0, 0, bindRank(sparseRank)},
	{"dense_rank", 0, 0, bindRank(denseRank)},
	{"fill", 1, 1, bindFill},
	{"running_", 0, 1, bindRunning},
	{"moving_", 1, 2, bindMoving},
	{"group_", 0, 1, bindGroup},
}

func findDefinition(name string) (d definition, op string, found bool) {
	for _, d := range definitions {
		if op, found := strings.CutPrefix(name, d.name); found && (op != "") == strings.HasSuffix(d.name, "_") {
			return d, op, true
		}
	}
	return d, "", false
}

// compile binds the expressions to the fields of an input.
func (c *Config) compile(origin *record.Origin) (*expr.Staged, *binder, error) {
	b := &binder{Config: c, rankings: map[int]ranking{}}
	program, err := expr.CompileStaged(c.Expressions, origin, b)
	if err == nil {
		b.top = b.findTop(program.Limit)
	}
	return program, b, err
}

// binder gives the calls in the expressions their functions. It is an expr.Windows.
type binder struct {
	*Config
	stages    [][]starter
	usesTimes bool // some frame is a length of time

	top         *topPlan        // nil unless records can be left out before the sort
	rankings    map[int]ranking // by their columns
	needsAll    bool
	earlyGroups int // calls of group_OP in the first stage
}

func (b *binder) Has(name string) bool {
	_, _, found := findDefinition(name)
	return found
}

func (b *binder) Names() string {
	var names []string
	for _, d := range definitions {
		if strings.HasSuffix(d.name, "_") {
			d.name += "OP"
		}
		names = append(names, d.name)
	}
	return strings.Join(names, " ")
}

func (b *binder) Lift(call *expr.Call) (expr.Result, error) {
	d, op, _ := findDefinition(call.Name)
	if err := call.CheckCount(d.least, d.most); err != nil {
		return expr.Result{}, err
	}
	return d.bind(b, call, op)
}

// add gives a call's stage a function.
func (b *binder) add(call *expr.Call, start starter) {
	if call.Stage == len(b.stages) {
		b.stages = append(b.stages, nil)
	}
	b.stages[call.Stage] = append(b.stages[call.Stage], start)
}

// stateless is the close of a function that holds nothing.
type stateless struct{}

func (stateless) close() {}
