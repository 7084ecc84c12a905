// Mrsplit cuts input into parts.
package main

import (
	"cmp"
	"reflect"

	"mrtools/internal/caller"
	"mrtools/internal/cli"
	"mrtools/internal/format"
	"mrtools/internal/record"
	"mrtools/internal/schema"
	"mrtools/internal/seglog"
	"mrtools/mrsplit"
)

type options struct {
	cli.Shared
	split mrsplit.Config
	pages *mrsplit.Range
	step  int64

	log       string
	retention seglog.Retention
}

func main() {
	o := options{Shared: cli.Shared{Tool: "mrsplit"}}
	cli.Main(&cli.Tool{
		Name: o.Tool,
		Usage: []string{
			"-d DIR {-n N [-k LIST]|-l LINES|-C SIZE} [OPTION]... [FILE]...",
			"-d DIR --by LIST [OPTION]... [FILE]...",
			"--append DIR -n N -k LIST [--retain LIMIT] [OPTION]... [FILE]...",
			"--range FIRST:LAST --step N",
		},
		Summary: "Cut input into DIR/part-00000 and on. DIR appears whole or not at all.",
		Options: append([]cli.Option{
			cli.Name(&o.split.Dir, "-d, --directory DIR", "write the parts into DIR"),
			cli.Parts(&o.split.Parts, "N consecutive parts of near-equal size"),
			cli.List(&o.split.Key, "-k, --key LIST", "with -n: choose the part by the hash of these fields"),
			cli.Int(&o.split.Lines, 1, "-l, --lines LINES", "parts of LINES lines"),
			cli.Size(&o.split.Size, "-C, --line-bytes SIZE", "parts of at most SIZE bytes, in whole lines"),
			cli.List(&o.split.By, "--by LIST", "a directory NAME=VALUE for each value of these fields"),
			cli.Compress(&o.split.Codec),
			cli.LocalName(&o.log, "--append DIR", "append to the partitioned log DIR, for mrtail"),
			cli.Func("--retain LIMIT", "with --append: delete lines beyond 7d, say, or 10G", o.addRetention),
			cli.Parsed(&o.pages, "--range FIRST:LAST", "print the start and end of pages that cover a range", mrsplit.ParseRange),
			cli.Int(&o.step, 1, "--step N", "with --range: how many numbers a page has"),
		}, o.Options(cli.FormatOptions+"-t -w -H --skip --skip-bad --raw -o -S -T -P --progress")...),
		Examples: []string{
			"mrsplit -d parts -C 100M --compress zstd big.log",
			"mrsplit -d byuser -n 16 -k user events.tsv.gz",
			"mrsplit --range 1:250000 --step 10000 | mrrun --each './fetch $1 $2'",
		},
		Inference: cli.Inference{Shared: &o.Shared, Naming: o.naming},
		Run:       o.run, Describe: o.describe,
	})
}

func (o *options) describe(operands []string) (caller.Description, error) {
	d, err := o.Describe(operands)
	d.Stdin, d.WritesHeader = d.Stdin && o.pages == nil, d.WritesHeader && o.pages != nil
	return d, err
}

func (o *options) naming() []cli.Naming {
	if o.pages != nil {
		return nil
	}
	return []cli.Naming{{Names: schema.NamesIn(cmp.Or(o.split.By, o.split.Key))}}
}

func (o *options) run(operands []string) (err error) {
	c := o.split
	if c.Input, err = o.Input(); err != nil {
		return err
	}
	c.Threads, c.TempDir = o.Parallel(), o.TempDir
	writesWholeFiles := o.pages != nil || c.By != ""
	switch {
	case !c.Input.EncodesEachRecord() && !writesWholeFiles, c.Input.Encodes() && o.log != "":
		return cli.Usagef("parts can be TSV, CSV or JSON, and a log only TSV")
	case o.log != "" || o.retention != seglog.Retention{}:
		return o.appendToLog(c, operands)
	case o.pages != nil || o.step > 0:
		return o.printPages(operands, c.Input.Format.Separator)
	case c.Dir == "" || o.Output != "":
		return cli.Usagef("name the directory of the parts with -d DIR; -o is only for --range")
	case cli.Given(c.Parts > 0, c.Lines > 0, c.Size > 0, c.By != "") != 1:
		return cli.Usagef("give exactly one of -n, -l, -C and --by")
	case c.Key != "" && c.Parts == 0:
		return cli.Usagef("-k needs -n")
	case c.By != "":
		c.Resources = o.Resources()
		return o.Watch(true, func() error { return mrsplit.SplitBy(c, operands) })
	}
	return o.Watch(true, func() error { return mrsplit.Split(c, operands) })
}

func (o *options) printPages(operands []string, separator byte) error {
	switch {
	case o.pages == nil || o.step == 0:
		return cli.Usagef("--range and --step need each other")
	case len(operands) > 0 || !reflect.ValueOf(o.split).IsZero():
		return cli.Usagef("--range reads no input and writes no parts")
	}
	return o.Write(func(out *format.Sink) error {
		if o.Header {
			out.Begin(record.Made(schema.Untyped("start", "end"), separator))
		}
		return o.pages.Pages(out, o.step, separator)
	})
}
