// Command mrwindow shows each record among the others of its key.
package main

import (
	"slices"
	_ "time/tzdata" // a host may have no zone files

	"mrtools/internal/caller"
	"mrtools/internal/cli"
	"mrtools/internal/expr/spec"
	"mrtools/internal/format"
	"mrtools/mrwindow"
)

type options struct {
	cli.Shared
	config mrwindow.Config
}

func main() {
	o := &options{Shared: cli.Shared{Tool: "mrwindow"}}
	c := &o.config
	cli.Main(&cli.Tool{
		Name:  o.Tool,
		Usage: []string{"[-k LIST] [--order KEY] --set NAME=EXPR... [FILE]..."},
		Summary: "Add running totals, changes, ranks and shares to the records of each key.\n" +
			"Expressions are those of mrmap, and have lag(x,n) lead(x,n) row() rank()\n" +
			"dense_rank() fill(x) running_OP(x) moving_OP(x,7) moving_OP(x,7d), where OP is\n" +
			"count sum mean min max, and group_OP(x) for any aggregate of mrreduce.",
		Options: slices.Concat([]cli.Option{
			cli.List(&c.Keys, "-k, --key LIST", "group by these fields (default: one group)"),
			cli.List(&c.Order, "--order KEY", "order each group by NAME[:FLAGS],... as mrsort does"),
			cli.Bool(&c.Sorted, "--sorted", "the input is in that order: stream it"),
		}, cli.Expressions(&c.Expressions), cli.PeriodField(&c.Expressions.Period), []cli.Option{
			cli.List(&c.Fields, "-f, --fields LIST", "keep these fields, in this order"),
			cli.List(&c.Drop, "--drop LIST", "leave out these fields"),
		}, o.Options(cli.FormatOptions+cli.AllShared)),
		Examples: []string{
			"mrwindow -k shop --order day --set 'change=sales-lag(sales)' daily.csv",
			"mrwindow -k city --order price:nr --if 'rank()<=3' sales.tsv",
		},
		Run:       o.run,
		Describe:  o.describe,
		Inference: cli.Inference{Shared: &o.Shared, Naming: func() []cli.Naming { return []cli.Naming{{Names: c.Names()}} }},
	})
}

func (o *options) configure() (c mrwindow.Config, err error) {
	c = o.config
	if c.Input, err = o.Input(); err != nil {
		return c, err
	}
	if len(c.Expressions.Steps) == 0 {
		return c, cli.Usagef("give --set or --if")
	}
	if c.Expressions.Period.IsZero() && c.Expressions.Period != (spec.Period{}) {
		return c, cli.Usagef("--time and --time-format are for --since and --until; a frame takes its time from --order")
	}
	return c, c.Check()
}

func (o *options) describe(operands []string) (caller.Description, error) {
	c, err := o.configure()
	in := c.Reading()
	return caller.Description{Input: in, Stdin: cli.OnlyStdin(operands), WritesHeader: in.Header && !in.Writes().Keyed, Numbered: c.UsesPlaces()}, err
}

func (o *options) run(operands []string) error {
	c, err := o.configure()
	if err != nil {
		return err
	}
	c.Resources = o.Resources()
	return o.Write(func(out *format.Sink) error { return mrwindow.Run(c, operands, out) })
}
