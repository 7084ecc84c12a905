// Command mrreduce prints one row for each key.
package main

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a host may have no zone files

	"mrtools/internal/aggregate"
	"mrtools/internal/caller"
	"mrtools/internal/cli"
	"mrtools/internal/expr"
	"mrtools/internal/expr/spec"
	"mrtools/internal/format"
	"mrtools/internal/key"
	"mrtools/internal/window"
	"mrtools/mrreduce"
)

type options struct {
	cli.Shared
	config        mrreduce.Config
	aggregates    string
	live          liveOptions
	listSeparator *string
}

func main() {
	o := &options{Shared: cli.Shared{Tool: "mrreduce"}, config: mrreduce.Config{Top: mrreduce.NoLimit}}
	cli.Main(&cli.Tool{
		Name:  o.Tool,
		Usage: []string{"[-k LIST] [-a AGG,...] [OPTION]... [FILE]..."},
		Summary: "Print one row for each key, in key order, from input of any order and size.\n" +
			wrapOnce("AGG is count, or [NAME=]OP:FIELD. OP is one of "+aggregate.FieldOps()+"."),
		Options: o.table(),
		Examples: []string{
			"mrreduce -k city -a count,sum:price sales.csv.gz",
			"mrmap --words book.txt | mrreduce -k1 --top 10",
			"mrtail -f app.log | mrreduce --every 1s --time 1 --window 1m -k3",
		},
		Run:           o.run,
		Inference:     cli.Inference{Shared: &o.Shared, Naming: o.naming},
		Describe:      o.describe,
		HintForOption: hintForOption,
	})
}

// hintForOption knows the options of mrmap that prepare records.
func hintForOption(option string) string {
	const ofMrmap = "--record-start --match --explode --parse-json --decimal-comma --thousands --rename --unpivot --drop --words --words-of"
	if !slices.Contains(strings.Fields(ofMrmap), option) {
		return ""
	}
	return "it is an option of mrmap: have that read the files, as in mrmap " + option + " ... FILE | mrreduce; to keep names, give both -H"
}

// wrapOnce breaks a text of two lines at the width of --help.
func wrapOnce(text string) string {
	space := strings.LastIndexByte(text[:80], ' ')
	return text[:space] + "\n" + text[space+1:]
}

func (o *options) table() []cli.Option {
	c := &o.config
	live, liveBrief := o.live.table(&c.Live)
	expressions := cli.Expressions(&c.Expressions)
	expressions[0].Brief = true
	return slices.Concat([]cli.Option{
		cli.List(&c.Keys, "-k, --key LIST", "group by these fields; week:n orders by number"),
		cli.List(&o.aggregates, "-a, --aggregate AGG,...", "what to compute (default: count)"),
		cli.Name(&c.Pivot, "--pivot FIELD", "a column for each value of FIELD"),
		cli.Int(&c.Top, 0, "--top N", "only the N largest, by the first aggregate"),
	}, expressions, []cli.Option{
		cli.Bool(&c.Describe, "--describe", "print a summary of each column instead"),
		cli.Name(&c.Command, "-c, --command CMD", "run CMD on each key's records, in place of -a"),
		cli.Name(&c.Time, "--time FIELD", "the field with the event time"),
		cli.Parsed(&c.Window.Size, "--window D", "group by windows too, such as 5m or 1mo", parseWindow),
		cli.Parsed(&c.Session, "--session GAP", "group by runs with no pause over GAP instead", parsePositive),
	}, live, cli.Briefly(
		cli.Bool(&c.Sorted, "--sorted", "the input is in key order: use constant memory"),
		cli.Bool(&c.Partial, "--partial", "write states that can be merged later"),
		cli.Bool(&c.Merge, "--merge", "read what --partial wrote"),
		cli.Parsed(&o.listSeparator, "--list-sep TEXT", "join the values of collect and unique by TEXT", parseListSeparator),
		cli.Parsed(&c.Window.Slide, "--slide D", "start a window this often", parseWindow),
		cli.Bool(&c.Fill, "--fill", "print each key in every window, even with no record"),
		cli.Name(&c.TimeFormat, "--time-format STRPTIME", "read times in this format"),
	), liveBrief, o.Options(cli.FormatOptions+cli.AllShared))
}

func parsePositive(text string) (time.Duration, error) {
	length, err := cli.ParseDuration(text)
	if err == nil && length == 0 {
		err = errors.New("it must be above zero")
	}
	return length, err
}

func parseWindow(text string) (time.Duration, error) {
	if months, ok := window.ParseMonths(text); ok {
		return months, nil
	}
	length, err := parsePositive(text)
	if err != nil {
		err = errors.New("want a length above zero, such as 500ms, 10s, 5m, 1h, 7d, 1mo or 1y")
	}
	return length, err
}

func parseListSeparator(text string) (*string, error) {
	if strings.Contains(text, "\n") {
		return nil, errors.New("it cannot hold the end of a line")
	}
	if text == `\t` {
		text = "\t"
	}
	return &text, nil
}

// configure completes o.config, and finds every mistake that does not depend on the input.
func (o *options) configure() (err error) {
	c := &o.config
	c.Call, _ = caller.Current() // cli.Main has dealt with the error
	if c.Input, err = o.Input(); err != nil {
		return err
	}
	if c.Aggregates, err = aggregate.ParseSpecs(cmp.Or(o.aggregates, "count")); err != nil {
		return err
	}
	if c.Expressions.Zone != "" {
		if c.Window.Zone, err = c.Expressions.Location(); err != nil {
			return cli.Usagef("%w", err)
		}
	}
	if period := &c.Expressions.Period; !period.IsZero() {
		period.Field, period.Format = c.Time, c.TimeFormat
		if c.Window.Size == 0 && c.Session == 0 { // nothing else needs the time
			c.Time, c.TimeFormat = "", ""
		}
	}
	if err := o.check(); err != nil {
		return err
	}
	if err := o.live.apply(c); err != nil {
		return err
	}
	c.Window.Slide = cmp.Or(c.Window.Slide, c.Window.Size)
	c.Window.Zone = cmp.Or(c.Window.Zone, time.UTC)
	c.Expressions.DefaultZone = c.Window.Zone
	if c.Window.Size > 0 {
		if err := c.Window.Check(); err != nil {
			return cli.Usagef("%w", err)
		}
	}
	if err := window.CheckFormat(c.TimeFormat); err != nil {
		return cli.Usagef("bad value %q for --time-format: %w", c.TimeFormat, err)
	}
	c.ListSeparator, c.Resources = *cmp.Or(o.listSeparator, new(",")), o.Resources()
	return c.Check()
}

func (o *options) naming() []cli.Naming {
	c := &o.config
	if c.Merge { // its input is partials
		return nil
	}
	specs, _ := aggregate.ParseSpecs(cmp.Or(o.aggregates, "count")) // configure reports a mistake
	lists, expressions := aggregate.Operands(specs)
	c.Expressions.Period.Field = c.Time
	names := expr.Names(c.Expressions, expressions, slices.Concat(lists, key.Fields(c.Keys), []string{c.Pivot, c.Time})...)
	return []cli.Naming{{Names: names, All: c.Describe}}
}

func (o *options) describe(operands []string) (caller.Description, error) {
	defer func(given mrreduce.Config) { o.config = given }(o.config) // run may follow
	err := o.configure()
	c := &o.config
	var filter *spec.Options
	if !c.Merge {
		filter = new(c.Expressions)
	}
	return caller.Description{
		Filter: filter,
		Input:  c.Reading(), Stdin: cli.OnlyStdin(operands), WritesHeader: o.Header || c.Describe || c.Pivot != "" && !c.Partial,
		Numbered: c.UsesLineNumbers(),
	}, err
}

func (o *options) run(operands []string) error {
	if err := o.configure(); err != nil {
		return err
	}
	formatted, err := o.Formatted()
	if err != nil {
		return err
	}
	if o.config.Partial { // --to is for the run that merges
		formatted.Options = format.Options{}
	}
	formatted.Header = formatted.Header || o.config.Describe || o.config.Pivot != "" && !o.config.Partial
	return mrreduce.Run(o.config, operands, func(work func(*format.Sink) error) error {
		return o.WriteBytes(func(out io.Writer) error { return formatted.Write(out, work) })
	})
}
