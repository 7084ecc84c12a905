// Mrcat prints and stores objects and Parquet files.
package main

import (
	"io"
	"os"
	"path"
	"slices"

	"mrtools/internal/cli"
	"mrtools/internal/delegate"
	"mrtools/internal/format"
	"mrtools/internal/input"
	"mrtools/internal/source"
	"mrtools/internal/store"
	"mrtools/mrcat"
)

type options struct {
	cli.Shared
	list bool
}

func main() {
	if slices.Equal(os.Args[1:], []string{delegate.ServeArgument}) {
		if mrcat.Serve() != nil {
			os.Exit(1)
		}
		return
	}
	o := options{Shared: cli.Shared{Tool: "mrcat"}}
	cli.Main(&cli.Tool{
		Name:    o.Tool,
		Usage:   []string{"[OPTION]... [FILE|s3://BUCKET/KEY]..."},
		Summary: "Print files and objects as text, Parquet and xlsx as TSV; or store them with -o.",
		Options: append([]cli.Option{
			cli.Name(&o.Output, "-o, --output FILE", "write FILE or s3://BUCKET/KEY, whole or not at all"),
			cli.Bool(&o.Raw, "--raw", "copy the bytes as they are"),
			cli.Bool(&o.list, "-l, --list", "print the name and size of each input"),
			cli.Bool(&o.Header, "-H, --header", "print one header: the inputs' own, or Parquet's names"),
			cli.Choice(&o.From, "--from parquet", "read Parquet, as is needed only from a FIFO", format.BinaryNames()...),
			o.Explained("--sheet"),
			o.Explained("--encoding"),
		}, o.Options("-T -P --progress")...),
		Examples: []string{
			"mrcat -H events.parquet | head",
			"mrcat --list 's3://lake/events/*/*.gz'",
			"mrcat -o s3://reports/2026/sales.csv sales.csv",
			"pg_dump shop | mrcat -o s3://backups/shop.sql.zst",
		},
		Run: o.run,
	})
}

func (o *options) run(operands []string) error {
	reading, err := o.Input()
	if err != nil {
		return err
	}
	asksForText := o.From != "" || reading.Encoding != "" || reading.Sheet != ""
	switch {
	case o.Raw && (asksForText || o.Header):
		return cli.Usagef("--raw cannot be used with -H, --from, --sheet or --encoding")
	case o.list && (asksForText || o.Raw):
		return cli.Usagef("--list cannot be used with --raw, --from, --sheet or --encoding")
	}
	inputs, err := source.Resolve(operands...)
	switch {
	case err != nil:
		return err
	case o.list:
		return o.WriteBytes(func(out io.Writer) error { return mrcat.List(out, inputs, o.Header) })
	case o.Raw || !asksForText && !o.Header && o.keepsFormat(inputs):
		return o.copyBytes(inputs)
	}
	if len(inputs) > 0 && o.From == "" {
		if !asksForText {
			reading.From = binaryFormatOf(inputs[0])
		}
		if byEnding := format.OfText(inputs[0].Name); reading.From == "" && byEnding != "" && reading.Writes().NeedsNames {
			o.From, o.Header = byEnding, true
			if reading, err = o.Input(); err != nil {
				return err
			}
		}
	}
	if reading.From == "" && !o.Header && reading.To == "" {
		return o.WriteBytes(func(out io.Writer) error { return mrcat.Copy(out, inputs, reading) })
	}
	return o.Write(func(out *format.Sink) error { return mrcat.Records(out, inputs, reading) })
}

// binaryFormatOf returns "" for text.
func binaryFormatOf(in source.Input) string {
	if found := format.OfSignature(in.Name, in.Signature()); slices.Contains(format.BinaryNames(), found) {
		return found
	}
	return ""
}

// keepsFormat reports whether one input goes to a name with the same ending, as in a plain copy.
func (o *options) keepsFormat(inputs []source.Input) bool {
	return len(inputs) == 1 && path.Ext(o.Output) != "" && path.Ext(o.Output) == path.Ext(inputs[0].Name)
}

// copyBytes pays no heed to the ending of the output's name.
func (o *options) copyBytes(inputs []source.Input) error {
	write := func(out io.Writer) error { return mrcat.Copy(out, inputs, input.Options{Raw: true}) }
	if o.Output == "" || o.Output == "-" {
		return o.WriteBytes(write)
	}
	return o.Watch(true, func() error { return store.Produce(o.Output, write) })
}
