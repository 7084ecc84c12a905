// Command mrsort sorts lines.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	_ "time/tzdata" // a host may have no zone files

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/caller"
	"mrtools/internal/cli"
	"mrtools/internal/format"
	"mrtools/internal/key"
	"mrtools/internal/schema"
	"mrtools/internal/store"
	"mrtools/internal/window"
	"mrtools/mrsort"
)

type options struct {
	cli.Shared
	config mrsort.Config
	check  string // "" if the lines are to be sorted
	zero   bool
	zone   string
}

func main() {
	o := &options{Shared: cli.Shared{Tool: "mrsort"}, config: mrsort.Config{Limit: mrsort.NoLimit, Seed: rand.Uint64()}}
	cli.Main(&cli.Tool{
		Name:    o.Tool,
		Usage:   []string{"[OPTION]... [FILE]..."},
		Summary: "Sort a table of any size by its columns, or lines as LC_ALL=C sort -t TAB does.",
		Options: o.table(),
		Examples: []string{
			"mrsort -k city,price:nr -o sorted.csv.zst sales.csv.gz",
			"mrsort -k time:tr --limit 1 --per user events.tsv",
			"mrsort -k2,2nr -k1,1 counts.tsv",
		},
		Inference: cli.Inference{Shared: &o.Shared, Naming: o.naming},
		Run:       o.run, Describe: o.describe,
	})
}

func (o *options) describe(files []string) (caller.Description, error) {
	if o.zero { // it reads no lines
		return caller.Description{}, nil
	}
	return o.Describe(files)
}

func (o *options) table() []cli.Option {
	c, flags := &o.config, &o.config.Flags
	check := cli.Func("-c, --check MODE", "only check the order; exit with 1 on disorder", o.setCheck)
	check.Optional = true
	return slices.Concat([]cli.Option{
		cli.Strings(&c.Keys, "-k, --key KEY", "sort by POS1[,POS2], or by COLUMN[:FLAGS],..."),
		cli.Bool(&flags.Numeric, "-n, --numeric-sort", "compare decimal numbers"),
		cli.Bool(&flags.General, "-g, --general-numeric-sort", "compare floating-point numbers"),
		cli.Bool(&flags.Human, "-h, --human-numeric-sort", "compare sizes such as 2K and 1G"),
		cli.Bool(&flags.Random, "-R, --random-sort", "shuffle, but keep equal keys together"),
		cli.Bool(&flags.Fold, "-f, --ignore-case", "compare ASCII letters as upper case"),
		cli.Bool(&flags.Reverse, "-r, --reverse", "reverse the order"),
		cli.Bool(&c.Unique, "-u, --unique", "keep only the first line of each key"),
		cli.Bool(&c.Stable, "-s, --stable", "keep lines with equal keys in input order"),
		cli.Bool(&c.Merge, "-m, --merge", "merge files that are already sorted"),
		check,
		cli.Int(&c.Limit, 0, "--limit N", "keep only the first N lines"),
		cli.List(&c.Per, "--per LIST", "apply --limit to each value of these fields"),
	}, cli.Briefly(
		cli.Bool(&flags.Version, "-V, --version-sort", "compare version numbers"),
		cli.Func("--random-source FILE", "take the order of -R from the first bytes of FILE", o.setSeed),
		cli.Bool(&flags.Month, "-M, --month-sort", "compare month names"),
		cli.Bool(&flags.SkipStartBlanks, "-b, --ignore-leading-blanks", "ignore blanks at the start of keys"),
		cli.Bool(&flags.Dictionary, "-d, --dictionary-order", "compare only letters, digits and blanks"),
		cli.Bool(&flags.Printable, "-i, --ignore-nonprinting", "compare only printable ASCII"),
		cli.Func("-C, --check-quietly", "as -c, with no message", func(string) error { return o.setCheck("quiet") }),
		cli.Bool(&o.zero, "-z, --zero-terminated", "lines end in NUL"),
		cli.Func("--sort WORD", "the kind of order, such as numeric, time or version", o.setKind),
		cli.Name(&o.zone, "--tz ZONE", "the zone of times that name none"),
	), o.Options(cli.FormatOptions+cli.AllShared))
}

func (o *options) naming() []cli.Naming {
	return []cli.Naming{{Names: schema.NamesIn(append(key.Fields(o.config.Keys...), o.config.Per)...)}}
}

func (o *options) setCheck(mode string) error {
	if o.check = cmp.Or(mode, "diagnose-first"); !slices.Contains([]string{"diagnose-first", "quiet", "silent"}, o.check) {
		return errors.New("want diagnose-first, quiet or silent")
	}
	return nil
}

func (o *options) setSeed(path string) error {
	return store.ReadFile(path, func(r io.Reader) error {
		seed := make([]byte, 16) // as many as sort takes
		if _, err := io.ReadFull(r, seed); err != nil {
			return fmt.Errorf("want at least %d bytes: %w", len(seed), err)
		}
		o.config.Seed = xxhash.Sum64(seed)
		return nil
	})
}

func (o *options) setKind(word string) error {
	letters := map[string]byte{"numeric": 'n', "general-numeric": 'g', "human-numeric": 'h', "month": 'M', "random": 'R', "time": 't', "version": 'V'}
	if !o.config.Flags.Set(letters[word]) {
		return errors.New("want numeric, general-numeric, human-numeric, month, random, time or version")
	}
	return nil
}

func (o *options) run(files []string) (err error) {
	config, terminator := o.config, byte('\n')
	if o.zero {
		terminator = 0
	}
	if config.Input, err = o.InputEndingIn(terminator); err != nil {
		return err
	}
	if config.Zone, err = window.LoadZone(o.zone); err != nil {
		return err
	}
	config.SeparatorGiven, config.Resources = o.Separator != "", o.Resources()
	config.Flags.SkipEndBlanks = config.Flags.SkipStartBlanks
	switch {
	case config.Per != "" && config.Limit == mrsort.NoLimit:
		return cli.Usagef("--per needs --limit")
	case o.check == "":
		return o.Write(func(out *format.Sink) error { return mrsort.Run(config, files, out) })
	case o.Output != "" || config.Limit != mrsort.NoLimit:
		return cli.Usagef("-c writes no lines, so it cannot be used with -o or --limit")
	}
	err = o.Watch(false, func() error { return mrsort.Check(config, files) })
	switch _, disordered := errors.AsType[*mrsort.Disorder](err); {
	case !disordered:
		return err
	case o.check != "diagnose-first":
		return cli.Finding{}
	}
	return cli.Finding{Err: err}
}
