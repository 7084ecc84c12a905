// Package mrtail prints the ends of logs, follows them, and hands their new lines to a command in
// batches that commit.
package mrtail

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/regex"
	"mrtools/internal/store"
	"mrtools/mrtail/follow"
)

// Config says what to read, and what to do with it. It travels to workers as JSON, and beside that (protocol.go).
type Config struct {
	Version string   // of mrtools
	Sources []string `json:"-"`
	Read    follow.Options
	Follow  bool
	Every   time.Duration // between batches or commits

	SourceCommand   string         // in place of Sources
	RecordStart     *regex.Pattern `json:"-"` // nil if each line is a record
	RecordStartText string         `json:"-"`
	WithName        bool
	AnyHeader       bool

	State     string // "" keeps no place beyond this run
	Command   string
	Append    string
	SkipBatch bool
	Patience  time.Duration // with a source that cannot be read

	Hosts, SSH string
	Map        string `json:"-"`
}

// Run reads the sources. Under Follow it returns only with an error.
func Run(c Config, out io.Writer) error {
	c.Read.Patient = c.Follow
	stdout, err := os.Stdout.Stat()
	if err != nil {
		return store.Named("stdout", err)
	}
	if stdout.Mode().IsRegular() && c.Append == "" {
		c.Read.Outputs = append(c.Read.Outputs, stdout)
	}
	if c.Follow && stdout.Mode()&fs.ModeNamedPipe != 0 {
		orderly, forget := endOrderly(out)
		defer forget()
		out = orderly
	}
	printer := &printer{rewriter: c.newRewriter(), out: out}
	switch {
	case c.State != "" && c.Command == "" && c.Append == "" && stdout.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0:
		return hint.Errorf(fmt.Sprintf("let mrtail run the rest of the pipeline: mrtail --state %s -c 'CMD' %s", hint.Quote(c.State), c.spellSource()),
			"--state cannot write into a pipe, which does not say whether the lines were dealt with")
	case c.State != "" || c.Command != "" || c.SourceCommand != "" || c.usesWorkers():
		return c.runBatches(printer)
	case !c.Read.Rotated && (!c.Follow || allStreams(c.Sources)):
		return c.printEnds(printer)
	case c.Follow && c.RecordStart == nil:
		return follow.New(c.Sources, follow.Position{}, c.Read).Stream(newHolder(printer, printer.rewriter, nil))
	case c.Follow: // a held record must be released on time, even if nothing is written
		return c.runBatches(printer)
	}
	return c.printOnce(c.Sources, printer)
}

func (c Config) spellSource() string {
	if c.SourceCommand != "" {
		return "--source " + hint.Quote(c.SourceCommand)
	}
	return hint.Quote(c.Sources[0])
}
