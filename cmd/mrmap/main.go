// Mrmap turns each record into zero or more.
package main

import (
	"errors"
	"slices"
	_ "time/tzdata" // a host may have no zone files

	"mrtools/internal/caller"
	"mrtools/internal/cli"
	"mrtools/internal/expr"
	"mrtools/internal/expr/spec"
	"mrtools/internal/format"
	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/regex"
	"mrtools/internal/schema"
	"mrtools/mrmap"
)

type options struct {
	cli.Shared
	config      mrmap.Config
	recordStart *regex.Pattern
	renames     []schema.Rename
}

func main() {
	o := options{Shared: cli.Shared{Tool: "mrmap"}}
	c := &o.config
	cli.Main(&cli.Tool{
		Name:    o.Tool,
		Usage:   []string{"[OPTION]... [FILE]..."},
		Summary: "Filter records, compute fields and convert formats, in the order of this list.",
		Options: slices.Concat([]cli.Option{
			patternOption(&o.recordStart, "--record-start REGEX", "a line that does not match joins the record before"),
			o.Explained("--from"),
			patternOption(&c.Match, "--match REGEX", "keep lines that match; the groups become fields"),
			cli.Strings(&c.Explode, "--explode FIELD", "a record for each element of a JSON array or a list"),
		}, cli.Expressions(&c.Expressions), cli.PeriodField(&c.Expressions.Period), []cli.Option{
			cli.List(&c.Fields, "-f, --fields LIST", "keep these fields, in this order"),
			cli.List(&c.Drop, "--drop LIST", "leave out these fields"),
			cli.List(&c.Unpivot, "--unpivot LIST", "a record for each of these fields: name and value"),
			cli.Bool(&c.Words, "--words", "print each word in lower case, then 1"),
			cli.Func("--limit N", "stop after N records", o.setLimit),
			cli.Name(&c.Command, "-c, --command CMD", "pass blocks of lines through CMD, -P at a time"),
			o.Explained("--to"),
		}, cli.Briefly(cli.List(&c.DecimalComma, "--decimal-comma LIST", "rewrite 1.234,5 as 1234.5 in these fields"),
			cli.List(&c.Thousands, "--thousands LIST", "rewrite 1,234.5 as 1234.5 in these fields"),
			cli.Strings(&c.ParseJSON, "--parse-json FIELD", "FIELD holds JSON; its members become FIELD.NAME"),
			cli.Name(&c.WordsOf, "--words-of FIELD", "print each word of FIELD, then the -f fields"),
			cli.Parsed(&o.renames, "--rename OLD=NEW,...", "give columns other names", o.addRenames),
			cli.Name(&c.ListSeparator, "--list-sep TEXT", "with --explode: what separates the elements"),
			cli.Size(&c.BlockSize, "--block SIZE", "with -c: the size of a block (default 8M)"),
			cli.Name(&c.Dir, "-d, --directory DIR", "with -n N -k LIST: write N parts, as mrsplit does"),
			cli.Parts(&c.Parts, "with -d: how many parts"),
			cli.List(&c.Key, "-k, --key LIST", "with -d: the fields of the output to hash"), cli.Compress(&c.Codec)),
			o.Options("--types --csv --log-format --null --comment --pad --encoding --sheet --names --union --united -t -w -H --skip --skip-bad --raw -o -T -P --progress")),
		Examples: []string{
			"mrmap --from clf -H -f path,bytes --where 'status>=500' access.log*.gz",
			`mrmap --set 'total=round(price*qty,2)' --if 'region!="EU"' sales.csv`,
			"mrmap --explode items -f id,items.sku -o items.csv orders.json",
			"mrmap --words book.txt | mrreduce -k1 --top 10 --to bars",
		},
		Inference: cli.Inference{Shared: &o.Shared, Naming: o.naming},
		Run:       o.run,
		Describe:  o.describe,
	})
}

func patternOption(target **regex.Pattern, spelling, help string) cli.Option {
	return cli.Parsed(target, spelling, help, func(expression string) (*regex.Pattern, error) {
		if *target != nil {
			return nil, errors.New("the option was already given")
		}
		return regex.Compile(expression)
	})
}

func (o *options) addRenames(list string) ([]schema.Rename, error) {
	return schema.AppendRenames(o.renames, list)
}

func (o *options) setLimit(value string) error {
	o.config.Limit = new(int64)
	return cli.Int(o.config.Limit, 0, "", "").Set(value)
}

func (o *options) naming() []cli.Naming {
	c := &o.config
	if c.Match != nil && len(c.Match.Names()) > 0 {
		return nil
	}
	names := schema.NamesIn(slices.Concat(c.ParseJSON, c.Explode, []string{c.DecimalComma, c.Thousands})...)
	if c.ParseJSON != nil { // all later names are paths
		return []cli.Naming{{Names: schema.NamesIn(c.ParseJSON...)}}
	}
	lists := []string{c.Fields, c.Drop, c.Unpivot, c.WordsOf}
	if !c.Words && c.WordsOf+c.Command+c.Unpivot == "" {
		lists = append(lists, c.Key)
	}
	names = append(names, expr.Names(c.Expressions, nil, lists...)...)
	for _, rename := range o.renames {
		names = append(slices.DeleteFunc(names, func(name string) bool { return name == rename.New }), rename.Old)
	}
	return []cli.Naming{{Names: names}}
}

func (o *options) configure() (c mrmap.Config, err error) {
	c = o.config
	if c.Input, err = o.Input(); err != nil {
		return c, err
	}
	if o.recordStart != nil {
		c.Input.StartsRecord = func() func([]byte) bool { return o.recordStart.NewMatcher().Match }
	}
	c.Input.Renames = o.renames
	c.Threads, c.TempDir = o.Parallel(), o.TempDir
	if err := o.check(c); err != nil {
		return c, err
	}
	return c, expr.Check(c.Expressions)
}

func (o *options) describe(operands []string) (caller.Description, error) {
	c, err := o.configure()
	d := caller.Description{Input: c.Input, Stdin: cli.OnlyStdin(operands), WritesHeader: c.Input.Header && !c.Input.Writes().Keyed}
	d.Numbered, d.Whole = expr.UsesLineNumbers(c.Expressions), o.recordStart != nil || c.Limit != nil
	if o.recordStart == nil {
		d.Filter = c.Filter()
	}
	d.PerRecord = c.Limit == nil && c.Command == "" && c.Dir == "" && o.Output == "" && c.Input.EncodesEachRecord()
	if c.Match != nil && len(c.Match.Names()) > 0 {
		d.Input.Format, d.Input.Header = record.TSV, false
	}
	return d, err
}

func (o *options) run(operands []string) error {
	c, err := o.configure()
	if err != nil {
		return err
	}
	if c.Dir != "" {
		return o.Watch(true, func() error { return mrmap.Run(c, operands, nil) })
	}
	return o.Write(func(out *format.Sink) error { return mrmap.Run(c, operands, out) })
}

var errPartsFormat = cli.Usagef("the parts of -d can only be TSV; mrsplit writes other formats")

func (o *options) check(c mrmap.Config) error {
	switch partitioned := cli.Given(c.Dir != "", c.Parts > 0, c.Key != ""); {
	case c.Input.From != "" && c.Match != nil:
		return cli.Usagef("--from cannot be used with --match")
	case o.recordStart != nil && (c.Input.Reads().Quotes || c.Input.Reads().Binary):
		return cli.Usagef("--record-start cannot be used with --from %s", c.Input.From)
	case cli.Given(c.Words, c.WordsOf != "", c.Command != "") > 1:
		return cli.Usagef("give only one of --words, --words-of and -c")
	case c.Expressions.Period.IsZero() && c.Expressions.Period != spec.Period{}:
		return cli.Usagef("--time and --time-format need --since or --until")
	case c.Unpivot != "" && (c.Words || c.WordsOf != ""):
		return cli.Usagef("--unpivot cannot be used with --words or --words-of")
	case c.Limit != nil && c.Dir != "":
		return cli.Usagef("--limit cannot be used with -d")
	case c.ListSeparator != "" && c.Explode == nil:
		return cli.Usagef("--list-sep needs --explode")
	case c.BlockSize > 0 && c.Command == "":
		return cli.Usagef("--block needs -c")
	case partitioned != 3 && (partitioned > 0 || c.Codec != ""):
		return cli.Usagef("parts need all of -d, -n and -k")
	case c.Dir != "" && o.Output != "":
		return cli.Usagef("-d cannot be used with -o")
	case c.Dir != "" && c.Input.Writes().Quotes && c.Input.Header && c.Input.Separator == "":
		return hint.With(errPartsFormat, "pipe the output to mrsplit --csv, and give -d, -n and -k to that")
	case c.Dir != "" && c.Input.To != "":
		return errPartsFormat
	}
	return nil
}
