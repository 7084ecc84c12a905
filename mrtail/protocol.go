package mrtail

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/regex"
	"mrtools/internal/sealed"
	"mrtools/internal/wire"
	"mrtools/mrtail/follow"
)

// Under --hosts or -m, files are read by workers: one mrtail on each host, which keeps nothing. It is given a place,
// and answers each poll with a parcel: lines, and the place after them. A parcel counts whole or not at all, and
// its place commits with its lines, so a worker or its connection may die at any moment.
const (
	opOpen wire.Op = iota // setup → nothing
	opPoll                // pollRequest → a transfer of lines, then a receipt
	opLook                // lookRequest → sighting
)

// hostSilence is how long either side waits for a word from the other.
const hostSilence = 15 * time.Second

// setup tells a worker what to read, and from where. It may be sent again, to go back to an earlier place.
type setup struct {
	Version string
	Host    string // as the user named it
	Config  []byte // as JSON, without the fields below, whose bytes JSON would not keep
	Place   []byte // as JSON
	Outputs int    // how many inherited descriptors are files that must not be read

	Sources, Exclude    []string
	OldDir, Map, Starts string
}

type pollRequest struct {
	Refused map[sealed.Text]notice // headers whose files are to stop, and why
}

// receipt describes the lines of a parcel.
type receipt struct {
	Header   sealed.Text // of all its pieces
	Pieces   []sentPiece
	Place    []byte // as JSON; nil if it has not changed
	CaughtUp bool   // but for the sources that have faults

	Faults   []notice
	AllStop  bool     // no source is left that can be read
	Absent   []notice // the operands that stand for no file
	Warnings []notice
}

type sentPiece struct {
	Piece    piece
	SameHead bool // as the last piece of its source had, which is not sent again
}

// headCache has the last head that was sent for each source. Both sides keep one, by the same rule.
type headCache map[sealed.Text][]byte

func (c headCache) keep(p piece) {
	const mostSources = 256
	if _, isKnown := c[p.Source]; !isKnown && len(c) >= mostSources {
		clear(c)
	}
	c[p.Source] = p.Head
}

type lookRequest struct{ Explain bool }

// sighting is what a worker finds without reading on.
type sighting struct {
	Lags           []sentLag
	Explanations   []follow.Explanation
	Faults, Absent []notice
}

type sentLag struct {
	Name          string
	Offset, Bytes int64
}

// notice is an error or a warning on its way, and the source or operand that it is about, if any.
type notice struct{ About, Message, Hint string }

func noticeOf(about string, err error) notice { return notice{about, err.Error(), hint.Of(err)} }

func (n notice) err() error { return hint.With(errors.New(n.Message), n.Hint) }

func (c Config) setupFor(host string, sources []string, from place) (s setup, err error) {
	s = setup{Version: c.Version, Host: host, Sources: sources, Exclude: c.Read.Exclude, OldDir: c.Read.OldDir, Map: c.Map, Starts: c.RecordStartText}
	if s.Config, err = json.Marshal(c); err == nil {
		s.Place, err = json.Marshal(from)
	}
	return s, err
}

func (s setup) unpack(version string) (c Config, from place, err error) {
	if s.Version != version {
		return c, from, hint.Errorf("install the same release on both", "it has mrtools %s, and this machine %s", version, s.Version)
	}
	if err := errors.Join(json.Unmarshal(s.Config, &c), json.Unmarshal(s.Place, &from)); err != nil {
		return c, from, fmt.Errorf("bad request: %w", err)
	}
	c.Sources = s.Sources
	c.Read.Exclude = s.Exclude
	c.Read.OldDir = s.OldDir
	c.Map = s.Map
	if s.Starts != "" {
		c.RecordStart, err = regex.Compile(s.Starts)
	}
	return c, from, err
}
