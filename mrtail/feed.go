package mrtail

import (
	"os"
	"slices"

	"mrtools/mrtail/follow"
)

// feed is where lines come from: files and logs, or a command.
type feed interface {
	Poll(follow.Sink) (caughtUp bool, err error)
	// save notes how far it has read, and reports whether that has changed since the last call.
	save(*place) (changed bool)
	// Sync makes the lines that were read durable in their sources.
	Sync() error
	Close()
}

type fileFeed struct{ *follow.Reader }

func (f fileFeed) save(p *place) bool {
	position, changed := f.Position()
	p.setPosition(position)
	return changed
}

// emptyFeed has no lines. It lets a command run once more for a log that has been retired, to flush its windows.
type emptyFeed struct{}

func (emptyFeed) Poll(follow.Sink) (caughtUp bool, err error) { return true, nil }

func (emptyFeed) save(*place) (changed bool) { return false }

func (emptyFeed) Sync() error { return nil }

func (emptyFeed) Close() {}

func (c Config) openFeed(s *state) (feed, error) {
	if slices.Equal(c.Sources, []string{os.DevNull}) && c.Command != "" {
		s.Behind = true // which calls for a batch, if need be an empty one
		return emptyFeed{}, nil
	}
	s.moveHeld(c.Map != "")
	if c.usesWorkers() {
		return c.openFleet(s)
	}
	if c.SourceCommand == "" {
		reader, err := c.openFiles(s)
		return fileFeed{reader}, err
	}
	f := &fetcher{command: c.SourceCommand, options: c.Read, state: s}
	if s.Fetched != nil {
		f.fetched = *s.Fetched
	}
	if f.Backlog.Size > 0 {
		return f, s.verify(f.Backlog.spooled)
	}
	return f, nil
}

func (c Config) numbersLines(s *state) bool {
	return c.Command != "" || c.RecordStart != nil || len(s.Held) > 0
}

func (c Config) openFiles(s *state) (*follow.Reader, error) {
	c.Read.Numbered = c.numbersLines(s)
	if c.Read.Resumes = c.State != ""; !c.Read.Resumes {
		return follow.New(c.Sources, follow.Position{}, c.Read), nil
	}
	position, err := s.wholePosition()
	return follow.New(c.Sources, position, c.Read), err
}
