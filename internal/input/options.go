package input

import (
	"strconv"
	"strings"

	"mrtools/internal/delegate"
	"mrtools/internal/format"
	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/schema"
	"mrtools/internal/source"
)

// Options say how to read. They can travel as JSON.
type Options struct {
	format.Options
	Format record.Format // of the blocks
	Header bool
	Skip   int
	Raw    bool
	Nulls  record.Nulls
	Needs  Needs

	Encoding string // "" unless --encoding names it
	Sheet    string // of a workbook; "" for the first
	Comment  string // lines that start with it are left out
	Pad      bool

	Names []string // of the columns of inputs that have no header

	// Union gives the job the columns of all inputs. United, if not nil, is their names, which the caller has found.
	Union  bool
	United []string

	// StartsRecord, if not nil, returns one thread's test of a line. One that fails it belongs to the record before.
	StartsRecord func() func(line []byte) bool `json:"-"`

	Threads int    `json:"-"` // for small files, and for Parquet
	TempDir string `json:"-"` // for Parquet in a stream
	// ColumnarBudget is the memory for reading Parquet, and as much for writing it. 0 sets no limit.
	ColumnarBudget int64 `json:"-"`

	takesVectors bool // see PushDown

	// WholeStdin refuses a last line of stdin that has no terminator, with ErrUnterminated.
	WholeStdin bool

	Skips   *record.Skips `json:"-"` // not nil under --skip-bad
	Pieces  *Pieces       `json:"-"` // not nil if the caller has said what is on stdin
	Witness *Witness      `json:"-"` // may be nil
}

// Needs is what a tool needs of each record.
type Needs uint8

// The needs.
const (
	AllFields    Needs = iota
	ChosenFields       // those that it looks up in Reader.First, before the first block
	WholeRecords       // which it passes on unchanged, and any fields that it looks up
)

// HasOwnNames reports whether the fields have names that are on no line of the input.
func (o Options) HasOwnNames() bool { return o.Reads().NamesFields || o.Names != nil }

// Decoding says how the named input becomes text. A workbook does so wherever lines of TSV are expected.
func (o Options) Decoding(name string) source.Decoding {
	d := source.Decoding{Name: name, Terminator: o.Format.Terminator, Encoding: o.Encoding, MustBeWorkbook: o.Reads().Sheets}
	if d.MustBeWorkbook || o.From == "" && o.Format == record.TSV {
		d.Sheet = &delegate.Sheet{Name: o.Sheet, Threads: o.Threads, TempDir: o.TempDir}
	}
	return d
}

// Decoded returns the options that read the text which Decoding gives.
func (o Options) Decoded() Options {
	o.Encoding = ""
	if o.Reads().Sheets {
		o.From = ""
	}
	return o
}

// Args returns the options with which a tool reads like this. They say nothing of the output.
func (o Options) Args() (args []string) {
	add := func(given bool, arg string) {
		if given {
			args = append(args, arg)
		}
	}
	separator := o.Separator
	if o.Format.Separator != '\t' {
		separator = string([]byte{o.Format.Separator})
	}
	add(o.From != "" && o.LogFormat == "", "--from="+o.From)
	add(o.LogFormat != "", "--log-format="+o.LogFormat)
	add(o.Encoding != "", "--encoding="+o.Encoding)
	add(o.Sheet != "", "--sheet="+o.Sheet)
	add(o.Comment != "", "--comment="+o.Comment)
	add(o.Pad, "--pad")
	add(o.Names != nil, "--names="+schema.JoinList(o.Names))
	add(o.Union, "--union")
	for _, text := range o.Nulls.Texts {
		add(true, "--null="+strings.ReplaceAll(text, ",", `\,`))
	}
	add(separator != "" && (o.Reads().Quotes || o.Separator == ""), "--field-separator="+strings.ReplaceAll(separator, "\x00", `\0`))
	add(o.Format.Blanks, "-w")
	add(o.Header, "-H")
	add(o.Skip > 0, "--skip="+strconv.Itoa(o.Skip))
	add(o.Raw, "--raw")
	add(o.Skips != nil, "--skip-bad")
	return args
}

// rewriting returns the options with which mrmap turns the input into one that these options still read.
func (o Options) rewriting() (args []string) {
	o.Skips, o.Nulls = nil, record.Nulls{}
	for _, arg := range o.Args() {
		if name, value, hasValue := strings.Cut(arg, "="); hasValue {
			arg = strings.Replace(name, "--field-separator", "-t", 1) + " " + hint.Quote(value)
		}
		args = append(args, arg)
	}
	if o.CanWriteInput() {
		args = append(args, "--to "+o.From)
	}
	return args
}

// Output returns how the job that reads so writes.
func (o Options) Output() format.Output {
	return format.Output{Options: o.Options, Format: o.Format, Header: o.Header, Nulls: o.Nulls, Threads: o.Threads, Budget: o.ColumnarBudget, TempDir: o.TempDir}
}
