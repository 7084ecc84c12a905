package mrtail

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/launch"
	"mrtools/internal/sealed"
	"mrtools/internal/store"
	"mrtools/internal/temp"
	"mrtools/internal/wire"
)

// hostPlace is what is committed of a host.
type hostPlace struct {
	Place    place     `json:"place"`
	Answered time.Time `json:"answered,omitzero"`
	CaughtUp bool      `json:"caughtUp,omitempty"` // at that time
	// Missed is when a first run failed to reach it. What has been written there since is new, whatever -n says.
	Missed time.Time `json:"missed,omitzero"`
}

// host is one machine of a fleet.
type host struct {
	hostPlace
	name    string
	sources []string
	refused map[sealed.Text]notice
	conn    *connection // while a request is out, only its goroutine may use it

	isAsked  bool // a request is out, or its parcel has yet to be taken
	askedAt  time.Time
	isBehind bool      // its last parcel left lines unread
	isFresh  bool      // it has been read to its end since the fleet last was as a whole
	readAt   time.Time // when the request for that went out
	faults   []notice  // of its last answer, or of its failure to give one
	absent   []notice
	allStop  bool // none of its sources can be read, though it can be reached
	failures int  // in a row
	retryAt  time.Time
}

// connection is the link to a worker.
type connection struct {
	process *launch.Process
	link    *wire.Link
	polls   *wire.Stream // nil until the first
	heads   headCache
	isOpen  bool // the worker is at the host's place
}

// parcel is a host's answer to a poll.
type parcel struct {
	receipt
	host   *host
	lines  lazyFile
	place  *place // nil if it has not changed
	err    error
	isDown bool // the error is the connection's
}

// lazyFile is a nameless file that is made only if there is something to write. It may be one that an earlier parcel has
// used, since to write over pages costs far less than to get new ones.
type lazyFile struct {
	dir  string
	file *os.File
	size int64
	err  error
}

func (f *lazyFile) Write(data []byte) (n int, err error) {
	if f.file == nil {
		f.file, err = temp.File(f.dir)
	}
	if err == nil {
		n, err = f.file.WriteAt(data, f.size)
	}
	f.size, f.err = f.size+int64(n), store.Named(f.dir, err)
	return n, f.err
}

// recycle keeps the file of a parcel for the next, if its host has more.
func (f *fleet) recycle(d *parcel) {
	switch {
	case d.lines.file == nil:
	case f.spare == nil && d.err == nil && !d.CaughtUp:
		f.spare = d.lines.file
	default:
		_ = d.lines.file.Close() // it is no longer needed
	}
}

// isSlow reports whether a request has been out for longer than a poll under -f waits.
func (h *host) isSlow() bool { return h.isAsked && time.Since(h.askedAt) >= longestWait }

func isLocal(host string) bool { return host == launch.Local }

// describe names the host in what it has reported.
func (h *host) describe(n notice) error {
	if isLocal(h.name) {
		return n.err()
	}
	return hint.With(fmt.Errorf("%s: %s", h.name, n.Message), n.Hint)
}

// request returns the function that fetches the host's next parcel, and that can run beside the fleet.
func (f *fleet) request(h *host) func() *parcel {
	d := &parcel{host: h, lines: lazyFile{dir: f.dir, file: f.spare}}
	f.spare = nil
	open, refused := f.opener(h), maps.Clone(h.refused)
	return func() *parcel {
		if d.err = open(); d.err == nil {
			d.err = h.conn.poll(pollRequest{refused}, d)
		}
		if d.err != nil {
			d.isDown, d.err = h.dropIfBroken(d.err)
		}
		return d
	}
}

// opener returns the function that brings a worker to the host's place, unless one is there.
func (f *fleet) opener(h *host) func() error {
	if h.conn != nil && h.conn.isOpen && !h.conn.link.Ended() {
		return func() error { return nil }
	}
	c := f.Config
	if !h.Missed.IsZero() && !c.Read.Rotated {
		c.Read.Since = h.Missed
	}
	s, err := c.setupFor(h.name, h.sources, h.Place)
	if isLocal(h.name) {
		s.Outputs = len(f.starter.Inherited)
	}
	return func() error {
		if err != nil {
			return err
		}
		if h.conn != nil && h.conn.link.Ended() { // since the last poll, so that a new one may well work
			h.hangUp()
		}
		if h.conn == nil {
			if h.conn, err = connect(f.starter, h.name); err != nil {
				return err
			}
		}
		_, err := wire.Ask[bool](h.conn.link.Context(), h.conn.link, opOpen, s)
		h.conn.isOpen, h.conn.heads = err == nil, headCache{}
		return err
	}
}

func connect(starter *launch.Starter, name string) (*connection, error) {
	process, err := starter.Start(launch.Host{Name: name})
	if err != nil {
		return nil, err
	}
	silence := hostSilence
	if isLocal(name) { // a run that is suspended with Ctrl-Z can go on
		silence = 0
	}
	return &connection{process: process, link: wire.Connect(process, true, silence)}, nil
}

// dropIfBroken sorts out an error of a request. After any, the worker is no longer at the host's place.
func (h *host) dropIfBroken(err error) (isDown bool, _ error) {
	if h.conn == nil {
		return true, hint.With(fmt.Errorf("cannot be reached: %w", err), hint.Of(err))
	}
	if _, isWorkers := errors.AsType[*wire.Failure](err); isWorkers {
		h.conn.isOpen = false
		return false, err
	}
	cause := cmp.Or(context.Cause(h.conn.link.Context()), err)
	if stderr := h.hangUp(); stderr != "" {
		cause = fmt.Errorf("%w (%s)", cause, stderr)
	}
	return true, fmt.Errorf("is lost: %w", cause)
}

// hangUp returns what ssh last said.
func (h *host) hangUp() string {
	conn := h.conn
	h.conn = nil
	conn.link.Close(io.EOF)
	return conn.process.Abandon()
}

func (c *connection) poll(request pollRequest, d *parcel) (err error) {
	if c.polls == nil {
		c.polls, err = wire.Call(c.link.Context(), c.link, opPoll, request)
	} else {
		err = wire.Send(c.polls, request)
	}
	if err == nil {
		err = c.polls.Drain(&d.lines)
	}
	if err == nil {
		d.receipt, err = wire.Receive[receipt](c.polls)
	}
	if err != nil {
		return err
	}
	for i := range d.Pieces {
		p := &d.Pieces[i].Piece
		if d.Pieces[i].SameHead {
			p.Head = c.heads[p.Source]
		}
		c.heads.keep(*p)
	}
	if d.Place == nil {
		return nil
	}
	d.place = new(place)
	return json.Unmarshal(d.Place, d.place)
}
