// Command mrjoin relates the rows of two inputs by key.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	_ "time/tzdata" // a host may have no zone files

	"mrtools/internal/caller"
	"mrtools/internal/cli"
	"mrtools/internal/format"
	"mrtools/internal/input"
	"mrtools/internal/schema"
	"mrtools/internal/window"
	"mrtools/mrjoin"
)

type options struct {
	cli.Shared
	config    mrjoin.Config
	key, asof string
	zone      string
	formats   []string // of --from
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
			cli.List(&o.asof, "--asof FIELD", "match RIGHT's latest row that is not after LEFT's"),
			o.from(),
		}, cli.Briefly(cli.Name(&o.zone, "--tz ZONE", "with --asof: the zone of times that name none")), o.Options(strings.TrimPrefix(cli.FormatOptions, "--from")+cli.AllShared)),
		Examples: []string{
			"mrjoin -k user events.tsv.zst users.tsv",
			"mrjoin -1 3 -2 1 --left -e NA orders.tsv prices.tsv",
			"mrjoin --anti today.txt seen.txt",
			"mrjoin -k currency --asof time trades.csv rates.csv",
		},
		Inference: cli.Inference{Shared: &o.Shared, Naming: o.naming},
		Run:       o.run,
		Describe:  o.describe,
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

// from makes --from take a format for each input.
func (o *options) from() cli.Option {
	option := o.Options("--from")[0]
	option.Brief, option.Help = false, "the format of both inputs, or LEFT's,RIGHT's"
	option.Set = func(value string) error {
		o.formats = strings.Split(value, ",")
		for _, name := range o.formats {
			if !slices.Contains(option.Choices, name) || len(o.formats) > 2 {
				return errors.New("want one or two of " + strings.Join(option.Choices, ", "))
			}
			if o.From == "" || o.From == format.Plain || (format.Options{From: name}).Reads().Quotes { // that decides what -t is for
				o.From = name
			}
		}
		return nil
	}
	return option
}

func (o *options) configure(files []string) (config mrjoin.Config, err error) {
	config, key := o.config, cmp.Or(o.key, "1")
	asof := o.asof
	for _, as := range []mrjoin.AsofType{mrjoin.AsNumbers, mrjoin.AsTimes} {
		if fields, found := strings.CutSuffix(o.asof, ":"+string(as)); found && fields != "" {
			asof, config.AsofType = fields, as
		}
	}
	if o.zone != "" {
		if config.Zone, err = window.LoadZone(o.zone); err != nil {
			return config, err
		}
	}
	if fields := schema.SplitList(asof); len(files) != 2 {
		return config, cli.Usagef("want two inputs, LEFT and RIGHT, not %d; - is stdin", len(files))
	} else if len(fields) > 2 || o.asof != "" && config.Sorted {
		return config, cli.Usagef("--asof takes one field, or LEFT's,RIGHT's, and needs no --sorted")
	} else if o.asof != "" {
		escape := strings.NewReplacer(",", `\,`).Replace
		config.LeftAsof = escape(fields[0])
		config.RightAsof = escape(fields[len(fields)-1])
		key = o.key
		if config.LeftKey+config.RightKey != "" {
			key = cmp.Or(key, "1")
		}
	}
	config.LeftKey, config.RightKey = cmp.Or(config.LeftKey, key), cmp.Or(config.RightKey, key)
	config.Resources, config.SeparatorGiven = o.Resources(), o.Separator != ""
	config.Input, err = o.Input()
	config.LeftFrom, config.RightFrom = config.Input.From, config.Input.From
	leftEncoding, rightEncoding, isPair := strings.Cut(config.Input.Encoding, ",")
	config.LeftEncoding, config.RightEncoding = leftEncoding, leftEncoding
	if isPair {
		config.RightEncoding = rightEncoding
	}
	if len(o.formats) == 2 {
		config.LeftFrom = strings.TrimPrefix(o.formats[0], format.Plain)
		config.RightFrom = strings.TrimPrefix(o.formats[1], format.Plain)
	}
	return config, err
}

func (o *options) naming() []cli.Naming {
	c, _ := o.configure([]string{"LEFT", "RIGHT"}) // a mistake comes up again
	return []cli.Naming{{Names: schema.NamesIn(c.LeftKey, c.LeftAsof)}, {Names: schema.NamesIn(c.RightKey, c.RightAsof)}}
}

func (o *options) describe(files []string) (caller.Description, error) {
	c, err := o.configure(files)
	if err != nil {
		return caller.Description{}, err
	}
	d := caller.Description{Input: c.Input, Stdin: files[0] == input.Stdin, WritesHeader: c.Input.Header && !c.Input.Writes().Keyed}
	d.Input.From, d.Input.Encoding = c.LeftFrom, c.LeftEncoding
	d.PerRecord = c.Kind != mrjoin.Right && c.Kind != mrjoin.Full && !c.Sorted && o.Output == "" && c.Input.EncodesEachRecord()
	return d, nil
}

func (o *options) run(files []string) error {
	config, err := o.configure(files)
	if err != nil {
		return err
	}
	return o.Write(func(out *format.Sink) error { return mrjoin.Run(config, files[0], files[1], out) })
}
