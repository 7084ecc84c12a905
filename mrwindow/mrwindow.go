// Package mrwindow shows each record among the others of its key.
//
// Package expr lifts the calls of window functions (functions.go) out of the expressions, and cuts those into stages.
// The records get sort keys (records.go), and are sorted or else checked for their order (feed.go). In chunks
// (chunk.go) they then pass through each stage (stage.go), and to the output (output.go). Threads evaluate the
// expressions of several chunks side by side. Only the functions themselves see the chunks one after the other, and
// whatever they must remember is in a deque, which spills.
package mrwindow

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"mrtools/internal/expr"
	"mrtools/internal/expr/spec"
	"mrtools/internal/format"
	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/key"
	"mrtools/internal/memory"
	"mrtools/internal/period"
	"mrtools/internal/record"
	"mrtools/internal/schema"
	"mrtools/internal/selection"
)

// Config says what to compute.
type Config struct {
	Input     input.Options
	Resources memory.Resources

	Keys, Order  string
	Sorted       bool
	Expressions  spec.Options
	Fields, Drop string
}

// Check finds the mistakes that need no input to show.
func (c *Config) Check() error {
	_, err := c.compileWithoutInput()
	return err
}

func (c *Config) compileWithoutInput() (*expr.Staged, error) {
	program, _, err := c.compile(&record.Origin{Format: record.TSV})
	return program, err
}

// Names returns those of the columns that the options use, and do not define.
func (c *Config) Names() []string {
	names := schema.NamesIn(append(key.Fields(c.Order), c.Keys, c.Expressions.Period.Field)...)
	withoutPeriod := *c
	withoutPeriod.Expressions.Period = spec.Period{}
	if program, err := withoutPeriod.compileWithoutInput(); err == nil {
		names = append(names, program.Names(c.Fields, c.Drop)...)
	}
	return names
}

// UsesPlaces reports whether an expression asks where a record came from.
func (c *Config) UsesPlaces() bool {
	program, err := c.compileWithoutInput()
	return err == nil && program.UsesPlaces()
}

// Reading returns how the input is read.
func (c *Config) Reading() input.Options {
	in := c.Input
	in.Needs = input.ChosenFields
	return in
}

func (c *Config) streams() bool { return c.Sorted || c.Keys+c.Order == "" }

// job is a Config that is bound to the fields of its input.
type job struct {
	Config
	first   *record.Origin
	files   *files
	binder  *binder
	program *expr.Staged
	keys    keyLayout
	batches atomic.Int64 // that have been evaluated

	mu    sync.Mutex
	skips record.Skips // of the records that were found bad after they were put in order
}

// Run writes the records of the files.
func Run(config Config, paths []string, out *format.Sink) (err error) {
	wanted := period.Query{Input: config.Reading()}
	if !config.Expressions.Period.IsZero() && !config.UsesPlaces() { // lines that are passed over are not counted
		wanted.Expressions = config.Expressions
		wanted.Expressions.Steps = nil
	}
	opened, err := period.Open(paths, wanted)
	if err != nil {
		return err
	}
	defer func() {
		err = opened.Finish(err)
		err = cmp.Or(opened.Close(), err) // a file that has changed is the cause of any other failure
	}()
	in := opened.Reader
	config.Resources = in.AffordFilesAhead(config.Resources)
	j := &job{Config: config, files: &files{Reader: in}}
	sorting := j.allowMapping()
	if j.first, err = in.First(); err != nil || j.first.IsBlank() {
		return err
	}
	fields, err := j.bind(out)
	if err != nil {
		return err
	}
	out.Live = j.streams() && in.Live()
	return j.run(j.newOutput(fields, out), sorting)
}

// allowMapping returns the sorter's resources. Mapping saves copying the input, but must leave room for the keys.
func (j *job) allowMapping() memory.Resources {
	sorting := j.Resources
	sorting.Budget -= j.forStages().Budget
	_, calls, _ := j.compile(&record.Origin{Format: record.TSV}) // bind reports a mistake
	keepsEveryLine := !j.streams() && calls.top == nil
	if size, _ := j.files.StoredSize(); keepsEveryLine && size <= sorting.Budget/3 {
		j.files.MapLimit = size
		sorting.Budget -= size
	}
	return sorting
}

// forStages returns what the stages share.
func (j *job) forStages() memory.Resources {
	if j.streams() {
		return j.Resources
	}
	return j.Resources.Share(3)
}

// bind looks up all fields, and tells the output its columns.
func (j *job) bind(out *format.Sink) (projection selection.Projection, err error) {
	if j.program, j.binder, err = j.compile(j.first); err != nil {
		return projection, err
	}
	if j.first.Use.StoredLines && j.Input.From != "" {
		return projection, hint.Errorf("keep it as a field first, with mrmap --set 'line=$0'", "with --from, mrwindow has no line for $0 to stand for")
	}
	j.first.Use.LineNumbers = true
	if j.keys, err = j.findKeys(); err != nil {
		return projection, err
	}
	options := selection.Options{Fields: j.Fields, Drop: j.Drop, Input: j.Input}
	chosen, err := selection.Choose(options, j.program.Program, j.first)
	if err != nil {
		return projection, err
	}
	for i, r := range chosen.Fields {
		if j.program.Computed(r.First) {
			chosen.Fields[i] = schema.One(j.program.Tag(r.First, schema.Literal))
		}
	}
	out.Begin(chosen.Describe(j.first))
	return selection.Project(j.program.Program, chosen.Fields), nil
}

// run builds the chain of consumers from its end, and feeds it.
func (j *job) run(last consumer, sorting memory.Resources) error {
	failure, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	first := last
	for index := range slices.Backward(j.binder.stages) {
		next := startRelay(failure, fail, first, j.Resources.Threads)
		s := j.newStage(index, j.forStages().Share(len(j.binder.stages)), next)
		defer next.stop() // it is the earlier stages that use it, and they are closed first
		defer s.close()
		first = s
	}
	f := &feeder{job: j, to: first}
	var err error
	if j.streams() {
		j.files.failure = failure
		err = f.stream(j.Resources.Threads)
	} else {
		err = f.sort(sorting)
	}
	if err == nil {
		err = first.finish()
	}
	if err == nil && j.skips.Count > 0 {
		j.first.Skips.Add(j.skips)
	}
	return err
}

func (j *job) addSkips(skips record.Skips) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.skips.Add(skips)
}
