// Package mrmap turns each record into zero or more.
//
// The options become a plan: a list of stages, each of which makes a block of lines from the one before.
// Every thread runs all stages on its block. Only commands, tables and the writing itself see the whole stream.
package mrmap

import (
	"io"

	"mrtools/internal/codec"
	"mrtools/internal/input"
	"mrtools/internal/partition"
	"mrtools/internal/record"
	"mrtools/internal/regex"
)

// Format is the value of --from or --to. The zero value is lines of separated fields.
type Format string

// The formats.
const (
	CSV   Format = "csv"
	JSON  Format = "json"
	CLF   Format = "clf"
	Table Format = "table"
	Bars  Format = "bars"
)

// Config names the stages. Zero values leave a stage out.
type Config struct {
	From         Format
	Match        *regex.Pattern
	DecimalComma string
	Where        []Condition
	Fields       string

	Words     bool
	WordsOf   string
	Command   string
	BlockSize int64

	To    Format
	Dir   string
	Parts int
	Key   string
	Codec codec.Codec

	Input        input.Options
	CSVSeparator string // "" is a comma, unless the input suggests otherwise
	Threads      int
	TempDir      string
}

// Run maps the named inputs to out, or to the directory of parts.
func Run(c Config, paths []string, out io.Writer) error {
	in, err := input.Open(paths, c.Input)
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // only mapped files can fail here
	in.FilesAhead = c.Threads - 1
	return c.run(in, in.Live(), out)
}

// run is Run on an open input. live says that it may pause.
func (c Config) run(in *input.Reader, live bool, out io.Writer) error {
	p, err := newPlan(c, in)
	if err != nil {
		return err
	}
	p.live = live
	switch {
	case c.Command != "" && (c.To != "" || c.Dir != ""):
		return p.writeCommandOutput(out)
	case c.Command != "":
		return p.runCommands(out)
	case c.Dir != "":
		return p.writeParts()
	case c.To == Table || c.To == Bars:
		return p.writeTable(out)
	case c.To == CSV:
		return p.writeCSV(out)
	case c.To == JSON:
		return p.writeJSON(out)
	}
	return p.writeLines(p.header(), out)
}

// writeLines writes a header, which may be nil, and then the output of the last stage.
func (p *plan) writeLines(header []byte, out io.Writer) error {
	if _, err := out.Write(header); err != nil {
		return err
	}
	return runPlan(p, func() func(*record.Block, *[]byte) error {
		return func(block *record.Block, lines *[]byte) error {
			*lines, block.Data = block.Data, *lines
			return nil
		}
	}, func(lines *[]byte) error {
		_, err := out.Write(*lines)
		return err
	})
}

func (p *plan) writeParts() error {
	key, err := p.outputList(p.Key)
	if err != nil {
		return err
	}
	layout := partition.Layout{Dir: p.Dir, Codec: p.Codec}
	if p.Input.Header {
		layout.Header = p.shape.Header
	}
	return partition.Write(layout, p.Parts, p.Threads, func(w *partition.Writer) error {
		return runPlan(p, func() func(*record.Block, *partition.Scattered) error {
			return (&partition.Scatterer{Hasher: partition.Hasher{Key: key, Parts: p.Parts}}).Scatter
		}, w.Distribute)
	})
}
