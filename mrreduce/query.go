package mrreduce

import (
	"fmt"
	"strings"

	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/window"
	"mrtools/mrreduce/aggregate"
)

// Config says what to compute.
type Config struct {
	Input     input.Options
	Resources memory.Resources

	Keys          string // "" makes all input one group
	Aggregates    []aggregate.Spec
	Command       string // replaces Aggregates
	ListSeparator string
	Top           int64 // or NoLimit
	Sorted        bool

	Partial, Merge bool

	Time, TimeFormat string
	Window           window.Spec // its Size is 0 if there are no windows

	Live
}

// NoLimit as Top keeps every row.
const NoLimit = -1

// query is a Config with the layout of its states. It does not depend on the input.
type query struct {
	Config
	plan     *aggregate.Plan
	partials *aggregate.Partials
}

func newQuery(config Config) (q *query, err error) {
	q = &query{Config: config}
	if q.Command != "" {
		q.Aggregates = []aggregate.Spec{{Op: "collect", Field: wholeLine}}
	}
	keys := aggregate.Keys{Separator: q.Input.Format.Separator, Keyed: q.Keys != "", Windowed: q.Window.Size > 0}
	q.partials = aggregate.NewPartials(keys, q.meaning())
	q.plan, err = aggregate.NewPlan(q.Aggregates, keys)
	return q, err
}

// meaning spells the options that decide what a state means. Stored states and partials are known by
// this text, so it must never change.
func (q *query) meaning() string {
	var aggregates []string
	for _, spec := range q.Aggregates {
		aggregates = append(aggregates, spec.String())
	}
	text := "-a " + strings.Join(aggregates, ",")
	if q.Keys != "" {
		text = "-k " + q.Keys + " " + text
	}
	if w := q.Window; w.Size > 0 {
		text += fmt.Sprintf(" --window %gs --slide %gs --tz %s", w.Size.Seconds(), w.Slide.Seconds(), w.Zone)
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
