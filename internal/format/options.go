package format

import (
	"cmp"
	"errors"
	"fmt"

	"mrtools/internal/schema"
)

// Plain is what users call the tools' own lines. In Options it is "".
const Plain = "tsv"

// Options are the formats of a job. With neither From nor To, lines are read and written as they are.
type Options struct {
	From, To  string
	LogFormat string // the layout of --log-format, which is then From
	Types     string `json:",omitempty"` // of Parquet's columns, as --types gives them

	// Separator is -t, where that is not the separator of the tools' own lines: it is that of a format with Quotes,
	// or else that of an output with no To. It is "" if -t was not given.
	Separator string

	// Copies says that the tool passes fields on as they are, and so can keep how they were spelled.
	Copies bool `json:"-"`

	// Renames are applied as the input is read.
	Renames []schema.Rename

	// Explode is the paths of arrays in a format that Nests. Each element is read as a record, and stands in its
	// array's place.
	Explode []string
}

// Given is the options that choose formats, as the user wrote them.
type Given struct {
	From, To  string
	LogFormat string
	Types     string
	CSV       bool
	Separator string
	Output    string // the name of -o
}

// Options returns what they come to.
func (g Given) Options() (Options, error) {
	o := Options{From: g.From, To: g.To, LogFormat: g.LogFormat, Types: g.Types}
	if g.LogFormat != "" {
		if g.From != "" {
			return o, errors.New("--log-format cannot be used with --from")
		}
		o.From = layoutName
	}
	o.To = cmp.Or(o.To, OfOutput(g.Output))
	if g.CSV { // a --from or --to beside it has the last word on its own side
		o.From, o.To = cmp.Or(o.From, csvName), cmp.Or(o.To, csvName)
	}
	o.From, o.To = find(o.From).name, find(o.To).name
	if o.From != "" || o.Writes().Quotes {
		o.Separator = g.Separator
	}
	if o.Types != "" && !o.Writes().Typed {
		return o, errors.New("--types needs --to parquet, or an output whose name ends in .parquet")
	}
	quotes := o.Reads().Quotes || o.Writes().Quotes
	if o.Separator == "\n" || quotes && (o.Separator == `"` || o.Separator == "\r") {
		return o, fmt.Errorf("%q cannot separate the fields", o.Separator)
	}
	return o, nil
}

// Quoted returns the options that read fields in quotes, between commas.
func Quoted() Options { return Options{From: csvName, Separator: ","} }

// Reads returns the traits of the input's format.
func (o Options) Reads() Traits { return find(o.From).Traits }

// Writes returns those of the output's.
func (o Options) Writes() Traits { return find(o.To).Traits }

// CanWriteInput reports whether the input's format is one that --to takes.
func (o Options) CanWriteInput() bool { return find(o.From).newEncoder != nil }

// Encodes reports whether the lines are written otherwise than as they are.
func (o Options) Encodes() bool {
	return o.To != "" || !o.Reads().Quotes && o.Separator != "" && o.Separator != "\t"
}

// EncodesEachRecord reports whether the output for a record is the same whatever the others are.
func (o Options) EncodesEachRecord() bool { return !o.Writes().Whole }
