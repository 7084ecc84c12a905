// Command mrjoin relates the rows of two inputs by key.
package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"mrtools/internal/cli"
	"mrtools/mrjoin"
)

type options struct {
	cli.Shared
	config mrjoin.Config
	key    string
}

func main() {
	o := &options{Shared: cli.Shared{Tool: "mrjoin"}}
	c := &o.config
	cli.Main(&cli.Tool{
		Name:    o.Tool,
		Usage:   []string{"[OPTION]... LEFT RIGHT"},
		Summary: "Join two inputs, of any size and in any order. Rows come in LEFT's order.",
		Options: slices.Concat([]cli.Option{
			cli.List(&o.key, "-k, --key LIST", "the key fields of both inputs (default 1)"),
			cli.List(&c.LeftKey, "-1, --left-key LIST", "the key fields of LEFT"),
			cli.List(&c.RightKey, "-2, --right-key LIST", "the key fields of RIGHT"),
			o.kind(mrjoin.Left, "also print LEFT's rows that match nothing"),
			o.kind(mrjoin.Right, "also print RIGHT's rows that match nothing, last"),
			o.kind(mrjoin.Full, "both --left and --right"),
			o.kind(mrjoin.Semi, "print only LEFT's lines that have a match"),
			o.kind(mrjoin.Anti, "print only LEFT's lines that have none"),
			cli.String(&c.Fill, "-e, --fill TEXT", "what stands for each field of a missing side"),
			cli.Bool(&c.MatchEmpty, "--match-empty", "let empty keys match each other"),
			cli.Bool(&c.Sorted, "--sorted", "merge inputs that are in key order, and check it"),
		}, o.Options(cli.AllShared)),
		Examples: []string{
			"mrjoin -H -k user events.tsv.zst users.tsv",
			"mrjoin -1 3 -2 1 --left -e NA orders.tsv prices.tsv",
			"mrjoin --anti today.txt seen.txt",
		},
		Run: o.run,
	})
}

func (o *options) kind(kind mrjoin.Kind, help string) cli.Option {
	return cli.Func("--"+string(kind), help, func(string) error {
		if o.config.Kind != mrjoin.Inner && o.config.Kind != kind {
			return fmt.Errorf("it cannot be used with --%s", o.config.Kind)
		}
		o.config.Kind = kind
		return nil
	})
}

func (o *options) run(files []string) (err error) {
	if len(files) != 2 {
		return cli.Usagef("want two inputs, LEFT and RIGHT, not %d; - is stdin", len(files))
	}
	config := o.config
	config.LeftKey, config.RightKey = cmp.Or(config.LeftKey, o.key, "1"), cmp.Or(config.RightKey, o.key, "1")
	config.Resources = o.Resources()
	if config.Input, err = o.Input(); err != nil {
		return err
	}
	return o.Write(func(out io.Writer) error { return mrjoin.Run(config, files[0], files[1], out) })
}
