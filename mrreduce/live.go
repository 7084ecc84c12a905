package mrreduce

import (
	"fmt"
	"slices"
	"time"

	"mrtools/internal/aggregate"
	"mrtools/internal/collect"
	"mrtools/internal/schema"
	"mrtools/internal/sealed"
	"mrtools/mrreduce/live"
)

// Live holds the options for input that never ends.
type Live = live.Options

func (c *Config) isLive() bool { return c.Every > 0 || c.State != "" }

// extraColumns names what a row has before and after its window, key and aggregates.
func (c *Config) extraColumns(windowed bool) (before, after []string) {
	switch {
	case !c.isLive():
		return nil, nil
	case windowed:
		return nil, []string{"status"}
	}
	return []string{"time"}, nil
}

// runLive is --every and --state. The function run opens the input and the output, and commits the latter.
func runLive(q *query, run func(reduce func(*job) error) error) error {
	runLiveJob := func(reduce func(*live.Job) error) error {
		return run(func(j *job) error { return reduce(newLiveJob(j)) })
	}
	if q.State != "" {
		return live.RunState(&q.Live, stateIdentity(q), q.Aggregates, runLiveJob)
	}
	return runLiveJob(live.RunEvery)
}

func newLiveJob(j *job) *live.Job {
	l := &live.Job{
		Options: j.Live, Plan: j.plan, Aggregates: j.Aggregates, Window: j.Window, Top: j.Top,
		In: j.in, Collect: j.loader.collect, TakeEvents: j.loader.takeEvents, Rows: j.printer.rows,
		WindowMargins: func(status func(start, end int64) (string, bool)) aggregate.Margins {
			return j.printer.windowMargins(status)
		},
	}
	l.Own, l.ForOutput = j.divideBudget(j.resources)
	if j.Partial {
		l.PrintPartials = func(fresh *collect.Collector) error { return j.printer.print(j.resources, fresh.Drain) }
	}
	p := j.printer
	l.Header, l.Kinds = p.header, p.names.kinds()
	l.Describe = func(header []byte, kinds []schema.Type) {
		p.header = header
		p.names.setKinds(kinds, len(l.Aggregates))
		j.loader.fields.setKinds(kinds)
		p.out.Begin(p.columns())
	}
	return l
}

// stateIdentity spells all that must be the same in each run. States are known by it, so it must never change.
func stateIdentity(q *query) live.Identity {
	var rest string
	if q.Time != "" {
		rest += " --time " + q.Time
	}
	if q.plan.Separator != '\t' {
		rest += fmt.Sprintf(" -t %q", q.plan.Separator)
	}
	grouping := "-k " + q.Keys + rest
	if q.plan.Windowed {
		grouping += " " + q.Window.String()
	} else if slices.ContainsFunc(schema.SplitList(q.Keys), isOrderedAsTime) {
		rest, grouping = rest+" --tz "+q.Window.Zone.String(), grouping+" --tz "+q.Window.Zone.String()
	}
	if q.Input.LogFormat != "" {
		rest += fmt.Sprintf(" --log-format %q", q.Input.LogFormat)
	} else if q.Input.From != "" {
		rest += " --from " + q.Input.From
	}
	_, expressions := aggregate.Operands(q.Aggregates)
	if hasExpressions := !q.Expressions.IsZero() || expressions != nil; hasExpressions && !q.plan.Windowed && q.Window.Zone != time.UTC {
		rest += " --tz " + q.Window.Zone.String() // expressions may read and print times
	}
	return live.Identity{All: sealed.Text(q.spelling + rest), Grouping: sealed.Text(grouping)}
}
