package mrreduce

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"mrtools/internal/aggregate"
	"mrtools/internal/caller"
	"mrtools/internal/expr"
	"mrtools/internal/expr/spec"
	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/window"
	"mrtools/mrreduce/partial"
)

// Config says what to compute.
type Config struct {
	Input     input.Options
	Resources memory.Resources

	Expressions spec.Options
	Describe    bool // replaces all of the following

	Keys          string // "" makes all input one group
	Pivot         string // the field whose values become columns, or ""
	Aggregates    []aggregate.Spec
	Command       string // replaces Aggregates
	ListSeparator string
	Top           int64 // or NoLimit
	Sorted        bool

	Partial, Merge bool
	Call           *caller.Received // may be nil; it carries the kinds of the fields from --partial to --merge

	Time, TimeFormat string
	Window           window.Spec   // its Size is 0 if there are no windows
	Session          time.Duration // the longest pause within a session, or 0
	Fill             bool

	Live
}

// NoLimit as Top keeps every row.
const NoLimit = -1

// Check finds the mistakes that Run would find before it opens the input.
func (c *Config) Check() error {
	_, err := newQuery(*c)
	return cmp.Or(err, expr.Check(c.Expressions))
}

// Reading returns how the input is read. Under --merge, the options that describe records are those of the
// runs that made the partials, and do not apply.
func (c *Config) Reading() input.Options {
	in := c.Input
	if c.Merge {
		return input.Options{Format: in.Format, Header: in.Header, Skip: in.Skip, Raw: in.Raw, Skips: in.Skips, Pieces: in.Pieces}
	}
	in.Union = in.Union || c.Describe
	if c.Command != "" || c.Describe {
		in.To = "" // whole records are wanted as their fields, and not in the spelling of the output
	} else {
		in.Needs = input.ChosenFields
		in.Union = in.Union && !in.Reads().Keyed // any key can be chosen as it is
	}
	return in
}

// query is a Config with the layout of its states. Only its ranges of fields and the flags of its keys depend on the input.
type query struct {
	Config
	plan     *aggregate.Plan
	partials *partial.Format
	spelling string // of the options that decide what a state means

	keyList     string // all fields that are grouped by; with no flags, once the input is open
	orderedKeys []orderedKey
}

func newQuery(config Config) (q *query, err error) {
	q = &query{Config: config, keyList: config.grouping()}
	if q.Command != "" {
		q.Aggregates = []aggregate.Spec{{Op: "collect", Field: wholeLine}}
	}
	keys := aggregate.Keys{Separator: q.Input.Format.Separator, Keyed: q.keyList != "", Windowed: q.Window.Size > 0 || q.Session > 0, Sessions: q.Session > 0}
	q.spelling = q.spell()
	q.partials = partial.NewFormat(keys, q.spelling)
	if q.plan, err = aggregate.NewPlan(q.Aggregates, keys); err != nil {
		return nil, err
	}
	if keys.Sessions && q.plan.NeedsOrder() && (q.Partial || q.Merge) {
		return nil, errors.New("with --session, first, last and collect cannot be used with --partial or --merge")
	}
	return q, q.checkRanges()
}

// UsesLineNumbers reports whether any expression is evaluated, and calls line.
func (c *Config) UsesLineNumbers() bool {
	callsLine := func(text string) bool {
		return expr.UsesLineNumbers(spec.Options{Steps: []spec.Step{{Text: "value=" + text}}})
	}
	_, expressions := aggregate.Operands(c.Aggregates)
	return !c.Merge && (expr.UsesLineNumbers(c.Expressions) || slices.ContainsFunc(expressions, callsLine))
}

// grouping returns the keys and then the field of --pivot.
func (c *Config) grouping() string {
	if c.Keys == "" || c.Pivot == "" {
		return c.Keys + c.Pivot
	}
	return c.Keys + "," + c.Pivot
}

// spell makes the text by which stored states and partials are known, so that must never change.
func (c *Config) spell() string {
	var aggregates []string
	for _, a := range c.Aggregates {
		aggregates = append(aggregates, a.String())
	}
	text := "-a " + strings.Join(aggregates, ",")
	if keys := c.grouping(); keys != "" {
		text = "-k " + keys + " " + text
	}
	if c.Window.Size > 0 {
		text += " " + c.Window.String()
	} else if c.Session > 0 {
		text += fmt.Sprintf(" --session %gs --tz %s", c.Session.Seconds(), c.Window.Zone)
	}
	// The values of --var are data, as those of fields are, so they may differ from run to run.
	for _, arg := range (spec.Options{Where: c.Expressions.Where, Steps: c.Expressions.Steps}).Args() {
		if !strings.HasPrefix(arg, "--") {
			arg = strconv.Quote(arg)
		}
		text += " " + arg
	}
	return text
}

// printsOneRow reports whether there is exactly one row, even for empty input.
func (q *query) printsOneRow() bool {
	return !q.plan.Keyed && !q.plan.Windowed && !q.Partial && !q.isLive()
}

func (q *query) usesPanes() bool { return q.plan.UsesPanes(q.Window) }

// divideBudget shares the budget between the collector and those outputs that hold rows back.
func (q *query) divideBudget(all memory.Resources) (own, forOutput memory.Resources) {
	own, forOutput = all, all.Share(8)
	if q.usesPanes() {
		forOutput = all.Share(2)
	} else if q.Top == NoLimit {
		return own, forOutput
	}
	own.Budget -= forOutput.Budget
	return own, forOutput
}
