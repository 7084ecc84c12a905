package input

import (
	"strconv"
	"strings"

	"mrtools/internal/format"
	"mrtools/internal/record"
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

	// WholeStdin refuses a last line of stdin that has no terminator, with ErrUnterminated.
	WholeStdin bool

	Skips  *record.Skips `json:"-"` // not nil under --skip-bad
	Pieces *Pieces       `json:"-"` // not nil if the caller has said what is on stdin
}

// Needs is what a tool needs of each record.
type Needs uint8

// The needs.
const (
	AllFields    Needs = iota
	ChosenFields       // those that it looks up in Reader.First, before the first block
	WholeRecords       // which it passes on unchanged, and any fields that it looks up
)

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
	add(o.From != "", "--from="+o.From)
	add(separator != "" && (o.From == format.CSV || o.Separator == ""), "--field-separator="+strings.ReplaceAll(separator, "\x00", `\0`))
	add(o.Format.Blanks, "-w")
	add(o.Header, "-H")
	add(o.Skip > 0, "--skip="+strconv.Itoa(o.Skip))
	add(o.Raw, "--raw")
	add(o.Skips != nil, "--skip-bad")
	return args
}
