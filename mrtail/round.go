package mrtail

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"time"

	"mrtools/internal/cleanup"
	"mrtools/internal/record"
	"mrtools/mrtail/follow"
)

// round is one poll of a fleet.
type round struct {
	*fleet
	to      follow.Sink
	room    int64
	awaited map[*host]bool
}

// ask waits only for a host that has been answering, so that one which is down costs the others nothing.
func (r *round) ask(h *host) {
	if !h.isAsked && !time.Now().Before(h.retryAt) {
		h.isAsked, h.askedAt = true, time.Now()
		fetch := r.request(h)
		go func() { r.arrivals <- fetch() }()
	}
	hasAnswered := slices.ContainsFunc(r.waiting, func(d *parcel) bool { return d.host == h })
	isWorthWaiting := h.failures == 0 && (!r.Follow || !h.isSlow())
	if h.isAsked && !hasAnswered && isWorthWaiting {
		r.awaited[h] = true
	}
}

// next returns nil when no parcel is there or worth waiting for.
func (r *round) next(deadline <-chan time.Time) (d *parcel) {
	if len(r.awaited) == 0 {
		select {
		case d = <-r.arrivals:
		default:
		}
		return d
	}
	select {
	case d = <-r.arrivals:
		delete(r.awaited, d.host)
		return d
	case <-deadline:
		clear(r.awaited)
		return nil
	}
}

// offer passes on a waiting parcel if the batch has room for it, and asks its host for more if that has some.
func (r *round) offer(d *parcel) error {
	h := d.host
	isListed := slices.Contains(r.hosts, h)
	if d.lines.err != nil {
		return d.lines.err
	} else if isFirst := r.room == r.batchLimit; isListed && d.err == nil && d.lines.size > r.room && !isFirst {
		return nil
	}
	isTaken := false
	if isListed && d.err == nil {
		var err error
		if isTaken, err = r.admit(d); errors.Is(err, follow.ErrLater) {
			return nil
		} else if err != nil {
			return err
		}
	}
	r.waiting = slices.DeleteFunc(r.waiting, func(other *parcel) bool { return other == d })
	h.isAsked = false
	defer r.recycle(d)
	switch {
	case !isListed:
		h.leave()
	case d.err != nil && r.starter.Ending(): // a signal has hung up on the hosts, and is about to end this process
		cleanup.Run()
	case d.err != nil:
		r.noteFailure(d)
	case !isTaken:
		r.ask(h)
	default:
		r.room -= d.lines.size
		r.noteParcel(d)
		if !d.CaughtUp && r.room > 0 {
			r.ask(h)
		}
		return r.pass(d) // while the next is on its way; after a failure here nothing commits
	}
	return nil
}

// admit begins a parcel's first piece, after which the sink takes all of it.
// If that refuses the header, the host goes back to read the rest alone.
func (r *round) admit(d *parcel) (isTaken bool, err error) {
	if len(d.Pieces) == 0 {
		return true, nil
	}
	header := r.headerOf(d)
	if header != nil {
		if err := r.to.Header(header); err != nil {
			d.host.refused[d.Header], d.host.conn.isOpen = noticeOf("", err), false
			if r.Map != "" { // whose output has one header for all files
				d.err = err
			}
			return false, nil
		}
	}
	if h, holds := r.to.(*holder); holds {
		if err := h.releaseOtherHeaders(d.Pieces); err != nil {
			return false, err
		}
	}
	return true, r.to.Begin(d.Pieces[0].Piece.found(header))
}

func (r *round) headerOf(d *parcel) *record.Origin {
	if d.Header == "" || len(d.Pieces) == 0 {
		return nil
	}
	return record.Headed(string(d.Pieces[0].Piece.File), r.Read.Input.Format, []byte(d.Header))
}

// pass gives the sink the rest of a parcel that has been admitted.
func (r *round) pass(d *parcel) error {
	lines := bufio.NewReaderSize(nil, int(min(d.lines.size, record.BlockSize)))
	header, from := r.headerOf(d), int64(0)
	for i, sent := range d.Pieces {
		if i > 0 {
			if err := r.to.Begin(sent.Piece.found(header)); err != nil {
				return err
			}
		}
		lines.Reset(io.NewSectionReader(d.lines.file, from, sent.Piece.Size))
		if err := eachRun(lines, r.to.Lines); err != nil {
			return err
		}
		from += sent.Piece.Size
	}
	return nil
}

// found is the inverse of pieceOf.
func (p piece) found(header *record.Origin) follow.Piece {
	return follow.Piece{
		Source: string(p.Source), File: string(p.File), Offset: p.Offset, Line: p.Line, Title: p.Title,
		Marked: p.Marked, Modified: p.Modified, Header: header,
		Head: func(limit int) ([]byte, error) {
			head := p.Head
			if limit <= smallHead {
				head = shortened(head)
			}
			return append(bytes.Repeat([]byte{'\n'}, int(p.Title)), head...), nil
		},
	}
}
