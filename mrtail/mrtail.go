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
	"mrtools/internal/shell"
	"mrtools/internal/store"
	"mrtools/mrtail/follow"
)

// Config says what to read, and what to do with it.
type Config struct {
	Sources []string
	Read    follow.Options
	Follow  bool
	Every   time.Duration // between batches or commits

	State     string // "" keeps no place beyond this run
	Command   string
	Append    string
	SkipBatch bool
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
	printer := &printer{out: out}
	switch {
	case c.State != "" && c.Command == "" && c.Append == "" && stdout.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0:
		return hint.Errorf(fmt.Sprintf("let mrtail run the rest of the pipeline: mrtail --state %s -c 'CMD' %s", shell.Quote(c.State), shell.Quote(c.Sources[0])),
			"--state cannot write into a pipe, which does not say whether the lines were dealt with")
	case c.State != "" || c.Command != "":
		return c.runBatches(printer)
	case c.Follow && !allStreams(c.Sources):
		return follow.New(c.Sources, follow.Position{}, c.Read).Stream(printer)
	case c.Read.Rotated:
		_, err := follow.New(c.Sources, follow.Position{}, c.Read).Poll(printer)
		return err
	}
	return c.printEnds(printer)
}

// Status prints a row for each source: its name, its offset, and how many bytes are unread.
func Status(c Config, out io.Writer) error {
	s := &state{dir: c.State}
	if err := s.readCheckpoint(); err != nil {
		return err
	}
	if len(c.Sources) == 0 {
		for _, source := range s.Position.Sources {
			c.Sources = append(c.Sources, string(source.Path))
		}
	}
	lags, err := follow.New(c.Sources, s.Position, c.Read).Measure()
	if err != nil {
		return err
	}
	var rows []byte
	if c.Read.Input.Header {
		rows = append(rows, "source\toffset\tlag\n"...)
	}
	for _, lag := range lags {
		rows = fmt.Appendf(rows, "%s\t%d\t%d\n", lag.Name, lag.Offset, lag.Bytes)
	}
	if failed, err := batchFormat.Read(s.path(failedName)); err == nil && failed.Number > s.Batch {
		c.Read.Warn(fmt.Errorf("batch %d has failed, and is kept in %s", failed.Number, s.path(spoolName)))
	}
	_, err = out.Write(rows)
	return err
}
