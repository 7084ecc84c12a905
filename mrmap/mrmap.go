// Package mrmap turns each record into zero or more.
//
// The options become a plan: a list of stages, each of which makes a block of lines from the one before.
// Every thread runs all stages on its block. Only commands, tables and the writing itself see the whole stream.
package mrmap

import (
	"context"
	"errors"
	"io"

	"mrtools/internal/codec"
	"mrtools/internal/expr/spec"
	"mrtools/internal/format"
	"mrtools/internal/input"
	"mrtools/internal/partition"
	"mrtools/internal/period"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/regex"
)

// Config names the stages. Zero values leave a stage out.
type Config struct {
	Match         *regex.Pattern
	ParseJSON     []string
	Explode       []string
	ListSeparator string
	DecimalComma  string
	Thousands     string
	Expressions   spec.Options
	Fields        string
	Drop          string

	Unpivot   string
	Limit     *int64
	Words     bool
	WordsOf   string
	Command   string
	BlockSize int64

	Dir   string
	Parts int
	Key   string
	Codec codec.Codec

	Input   input.Options
	Threads int
	TempDir string
}

// Run maps the named inputs to out, or to the directory of parts.
func Run(c Config, paths []string, out *format.Sink) error {
	in, err := period.Open(paths, c.periodQuery())
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // only mapped files can fail here
	in.FilesAhead = c.Threads - 1
	return in.Finish(c.run(in.Reader, in.Live(), out))
}

// Filter returns the expressions if they see the records as those are read, and else nil.
func (c Config) Filter() *spec.Options {
	if c.Match != nil || c.ParseJSON != nil || c.Explode != nil || c.DecimalComma+c.Thousands != "" {
		return nil
	}
	return &c.Expressions
}

func (c Config) periodQuery() period.Query {
	q := period.Query{Input: c.Input, Expressions: c.Expressions, Rewrites: c.Filter() == nil}
	if c.hasGroups() {
		q.Through = func(first *record.Origin) (record.Stage, *record.Origin) {
			return matchStage(c.Match), c.groupsOf(first)
		}
	}
	return q
}

// run is Run on an open input. live says that it may pause.
func (c Config) run(in *input.Reader, live bool, out *format.Sink) error {
	p, err := newPlan(c, in)
	if err != nil {
		return err
	}
	p.live = live
	switch {
	case c.Command != "" && (c.Input.To != "" || c.Dir != ""):
		return p.writeCommandOutput(out)
	case c.Command != "":
		if err := p.separate(); err != nil {
			return err
		}
		out.Options = format.Options{} // the commands have written the separator
		return p.runCommands(out)
	case c.Dir != "":
		return p.writeParts()
	}
	out.Options, out.Live = p.Input.Options, live
	out.Begin(p.shape)
	if c.Limit != nil { // records are counted as lines, so before they are encoded
		return p.writeLines(out)
	}
	return out.Encode(func(newStage func() record.Stage, encoded io.Writer) error {
		if newStage != nil {
			p.add(nil, newStage)
		}
		return p.writeLines(encoded)
	})
}

// separate gives the separator of -t to fields that were read in another format.
func (p *plan) separate() error {
	lines := p.Input.Options
	if lines.Writes().Quotes {
		return nil // -t is that of the output
	}
	lines.To = ""
	if !lines.Encodes() {
		return nil
	}
	encoder, err := lines.NewEncoder(p.shape)
	if err == nil {
		separated := record.Made(nil, lines.Separator[0])
		separated.Schema = p.shape.Schema
		p.add(separated, encoder.NewStage)
	}
	return err
}

// startBatches runs the plan in the background, until it ends or ctx does.
func (p *plan) startBatches(ctx context.Context, size int) *pipeline.Batcher {
	return pipeline.StartBatches(ctx, size, p.Threads, p.live, p.writeLines)
}

// writeLines writes the output of the last stage.
func (p *plan) writeLines(out io.Writer) error {
	if p.Limit != nil && *p.Limit == 0 {
		return nil
	} else if p.Limit != nil {
		out = &limitedWriter{out, *p.Limit}
	}
	err := runPlan(p, func() func(*record.Block, *[]byte) error {
		return func(block *record.Block, lines *[]byte) error {
			*lines, block.Data = block.Data, *lines
			return nil
		}
	}, func(lines *[]byte) error {
		_, err := out.Write(*lines)
		return err
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (p *plan) writeParts() error {
	if err := p.separate(); err != nil {
		return err
	}
	key, err := p.outputList(p.Key)
	if err != nil {
		return err
	}
	layout := partition.Layout{Dir: p.Dir, Codec: p.Codec, TempDir: p.TempDir}
	if p.Input.Header {
		layout.Header = p.shape.Heading()
	}
	return partition.Write(layout, p.Parts, p.Threads, func(w *partition.Writer) error {
		return runPlan(p, func() func(*record.Block, *partition.Scattered) error {
			return (&partition.Scatterer{Hasher: partition.Hasher{Key: key, Parts: p.Parts}}).Scatter
		}, w.Distribute)
	})
}
