package main

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"mrtools/internal/cli"
	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/mrrun/driver"
	"mrtools/internal/progress"
	"mrtools/internal/record"
	"mrtools/mrreduce/aggregate"
)

type options struct {
	cli.Shared
	job      driver.Config
	noSplit  bool
	dispatch string
	given    map[string]bool // by long name
}

// noted makes options record that they were given.
func (o *options) noted(table []cli.Option) []cli.Option {
	for i, option := range table {
		table[i].Set = func(value string) error {
			o.given[option.Long] = true
			return option.Set(value)
		}
	}
	return table
}

// Each option on the left needs one of those on the right.
var needs = [][2]string{
	{"top list-sep", "aggregate"},
	{"parts sort combine", "reduce aggregate key"},
	{"with", "reduce"},
	{"with-key hot", "with"},
	{"leave resume compress", "output"},
	{"ssh", "hosts"},
	{"tag keep-going failover", "each"},
}

// Each option on the left excludes all of those on the right.
var excludes = [][2]string{
	{"aggregate", "reduce sort combine with"},
	{"block", "no-split"},
	{"leave", "top"},
	{"each", "map key aggregate parts sort combine with block no-split leave skip-bad"},
	{"spark", "hosts slurm each leave dispatch resume retry-delay host-timeout joblog parallel"},
}

func (o *options) checkCombination() error {
	isGiven := func(name string) bool { return o.given[name] }
	for _, rule := range excludes {
		others := strings.Fields(rule[1])
		if i := slices.IndexFunc(others, isGiven); i >= 0 && isGiven(rule[0]) {
			return cli.Usagef("--%s cannot be used with --%s", others[i], rule[0])
		}
	}
	for _, rule := range needs {
		for name := range strings.FieldsSeq(rule[0]) {
			if isGiven(name) && !slices.ContainsFunc(strings.Fields(rule[1]), isGiven) {
				return cli.Usagef("--%s needs --%s", name, strings.ReplaceAll(rule[1], " ", " or --"))
			}
		}
	}
	spec := &o.job.Spec
	if _, err := aggregate.ParseSpecs(cmp.Or(spec.Aggregates, "count")); err != nil {
		return err
	}
	key, unresolved := (&record.Origin{}).ParseList(cmp.Or(spec.Key, "1"))
	switch {
	case !slices.ContainsFunc([]string{"map", "reduce", "aggregate", "key", "each"}, isGiven):
		return cli.Usagef("give at least one of -m, -r, -a, -k and --each")
	case spec.MapHeader && spec.Map == "" && spec.Each == "":
		return cli.Usagef("--map-header needs --map or --each")
	case o.job.HostTimeout < time.Second:
		return cli.Usagef("--host-timeout must be at least 1s")
	case unresolved != nil && !o.Header && !spec.MapHeader:
		return unresolved
	case key.IsOpen() && (o.Blanks && spec.Aggregates == "" || isGiven("hot")):
		return cli.Usagef("with -w or --hot, -k must name its last field")
	}
	return nil
}

func (o *options) run(operands []string) error {
	reading, err := o.Input()
	if err = cmp.Or(err, o.checkCombination()); err != nil {
		return err
	}
	c := &o.job
	if c.Inputs = operands; len(operands) == 0 {
		c.Inputs = []string{input.Stdin}
	}
	if o.noSplit {
		c.Block = 0
	}
	c.Even, c.TempDir = o.dispatch == "even", o.TempDir
	c.Slots, c.LocalSlots, c.Budget = o.Threads, o.Parallel(), o.Budget
	if c.Budget == 0 && c.Local() {
		c.Budget, _ = memory.ParseBudget(os.Getenv(memory.BudgetVariable)) // set if this is itself a task
	}
	c.Progress = o.Progress || progress.OnTerminal()
	spec := &c.Spec
	spec.Format, spec.Header, spec.Skip, spec.SkipBad, spec.Raw = reading.Format, o.Header, o.Skip, o.SkipBad, o.Raw
	o.chooseDefaults()
	return driver.Run(*c)
}

func (o *options) chooseDefaults() {
	const defaultParts, defaultRetries = 16, 2
	c, spec := &o.job, &o.job.Spec
	if spec.Each != "" {
		c.Finally, spec.Reduce = spec.Reduce, ""
		return
	}
	if !o.given["retries"] {
		c.Retries = defaultRetries
	}
	if spec.Reduce == "" && spec.Aggregates == "" && spec.Key == "" {
		return
	}
	if spec.Key = cmp.Or(spec.Key, "1"); c.With != nil {
		spec.WithKey = cmp.Or(spec.WithKey, spec.Key)
	}
	if spec.Aggregates != "" && (c.Output == "" || spec.Top > 0) {
		o.planOneTable()
	}
	spec.Parts = cmp.Or(spec.Parts, defaultParts)
}

// planOneTable uses the freedom of an aggregation whose result is the same from any number of parts.
func (o *options) planOneTable() {
	c, spec := &o.job, &o.job.Spec
	if c.Local() && spec.Parts == 0 { // one mrreduce can use all cores
		spec.Parts = 1
		typed := slices.Contains(c.Inputs, input.Stdin) && term.IsTerminal(int(os.Stdin.Fd()))
		c.MayRunWhole = !o.given["block"] && !o.noSplit && !c.Resume && !typed
	}
	// Rows that only mrreduce can order must come from one part: a top of texts, or keys of any width.
	aggregates, _ := aggregate.ParseSpecs(spec.Aggregates)
	ranksText := spec.Top > 0 && slices.Contains(strings.Fields("first last mintext maxtext collect unique"), aggregates[0].Op)
	if ranksText || strings.Contains(spec.Key+",", "-,") {
		spec.Parts = 1
	}
}
