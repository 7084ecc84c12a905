package mrtail

import (
	"cmp"
	"errors"
	"time"

	"mrtools/mrtail/follow"
)

// recordPatience is how long the end of a record is waited for.
const recordPatience = time.Minute

// polled is the result of a poll.
type polled struct {
	place
	changed  bool // the place has
	caughtUp bool
	more     bool // it left lines that the next poll can read at once
	stopped  *follow.SourceError
}

// poll passes the new records to a sink.
func (r *runner) poll(to sink) (result polled, err error) {
	directives := newDirectiveWatcher(to, r.Directives)
	h := newHolder(directives, r.rewriter, r.Held)
	h.withHeads = r.Command != ""
	started := time.Now()
	result.caughtUp, err = r.feed.Poll(h)
	isWaiting := errors.Is(err, errWaiting)
	if isWaiting || errors.As(err, &result.stopped) {
		err = nil
	}
	hasUnread := !result.caughtUp && (result.stopped == nil || result.stopped.Behind)
	var quietSince time.Time
	switch {
	case err != nil:
		return result, err
	case r.endsAfter(result.caughtUp || isWaiting):
		quietSince = forever
	case hasUnread: // which may hold a record's end
	case r.State == "" && r.Command == "": // somebody is watching
		quietSince = started.Add(-r.Every)
	default:
		quietSince = started.Add(-recordPatience)
	}
	tookLines, err := h.endPoll(quietSince)
	if err != nil {
		return result, err
	}
	result.place = r.place
	result.Held, result.Directives = h.held, directives.changed
	result.changed = r.feed.save(&result.place) || tookLines
	result.more = tookLines && hasUnread && !isWaiting
	if f, isFleet := r.feed.(*fleet); isFleet {
		result.more = f.hasMore()
	}
	return result, nil
}

// pollToCommit is poll for a place that is to be stored.
func (r *runner) pollToCommit(to sink) (polled, error) {
	result, err := r.poll(to)
	if err != nil {
		return result, err
	}
	r.applyPatience(&result)
	err = r.spillGone(&result.place)
	result.changed = result.changed || result.Gone != r.Gone
	return result, err
}

// endsAfter reports whether a poll is the last that its sources get, in this run or any other.
func (c Config) endsAfter(caughtUp bool) bool { return caughtUp && c.State == "" && !c.Follow }

// tick deals with the lines that are new.
func (r *runner) tick() (polled, error) {
	if r.Command == "" && r.Append == "" {
		result, err := r.pollToCommit(r.printer)
		if err = cmp.Or(err, syncStdout()); err != nil {
			return result, err
		}
		return result, r.commitPlace(result)
	}
	clock := time.Now().UTC()
	result, err := r.pollToCommit(r.collector)
	if f, isFleet := r.feed.(*fleet); isFleet && f.readSince().Before(clock) {
		clock = f.readSince()
	}
	isDue := r.Behind || !r.wake.IsZero() && !r.wake.After(clock)
	hasReadAll := err == nil && result.caughtUp && r.collector.deferred == ""
	if r.Command != "" && hasReadAll && isDue {
		err = r.collector.open()
	}
	p, err := r.finishBatch(&result, clock, err)
	switch {
	case err != nil:
		return result, err
	case p == nil:
		return result, r.commitPlace(result)
	case r.Command != "":
		if err := r.noteRunning(p); err != nil {
			return result, err
		}
	}
	return result, r.process(p)
}

// finishBatch returns the batch that a poll has collected, or nil if there is none.
func (r *runner) finishBatch(result *polled, clock time.Time, pollErr error) (*pending, error) {
	if r.collector.deferred != "" {
		result.caughtUp, result.more = false, true
	}
	p := &pending{Number: r.Batch + 1, place: result.place, Clock: clock, CaughtUp: result.caughtUp}
	isBatch, err := r.collector.finish(p)
	if err = cmp.Or(pollErr, err); err != nil {
		r.sweep(false)
		return nil, err
	} else if !isBatch {
		return nil, nil
	}
	if r.endsAfter(p.CaughtUp) {
		for i := range p.Pieces {
			p.Pieces[i].Open = false
		}
	}
	return p, nil
}

// commitPlace commits a poll that made no batch.
func (r *runner) commitPlace(result polled) error {
	if !result.changed {
		return nil
	}
	if err := r.syncSources(); err != nil {
		return err
	}
	next := r.checkpoint
	next.place = result.place
	if err := r.commit(next); err != nil {
		return err
	}
	r.sweep(false)
	return nil
}

func (r *runner) syncSources() error {
	if r.feed == nil || r.State == "" {
		return nil
	}
	return r.feed.Sync()
}
