package mrtail

import (
	"mrtools/internal/sealed"
	"mrtools/mrtail/follow"
)

// place is how far the sources have been read, and what the next batch must know of those before it.
type place struct {
	Position follow.Position      `json:"position"`
	Fetched  *fetched             `json:"source,omitempty"`
	Held     map[sealed.Text]held `json:"held,omitempty"`   // by source
	Heading  sealed.Text          `json:"header,omitempty"` // of the last batch
	Lead     *lead                `json:"lead,omitempty"`
}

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

func (f fileFeed) save(p *place) (changed bool) {
	p.Position, changed = f.Position()
	return changed
}

func (c Config) openFeed(s *state) (feed, error) {
	if c.SourceCommand == "" {
		return fileFeed{c.openFiles(s)}, nil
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

func (c Config) openFiles(s *state) *follow.Reader {
	c.Read.Numbered = c.Command != "" || c.RecordStart != nil || len(s.Held) > 0
	if c.State != "" {
		c.Read.GoneFile = s.path(goneName)
	}
	return follow.New(c.Sources, s.Position, c.Read)
}
