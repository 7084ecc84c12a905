package mrtail

import (
	"fmt"
	"maps"
	"time"

	"mrtools/internal/sealed"
	"mrtools/mrtail/follow"
)

// stall is the time for which a source or a host could not be read.
type stall struct {
	Since     time.Time `json:"since"`
	IsGivenUp bool      `json:"givenUp,omitempty"` // batches no longer wait for it
}

// applyPatience counts a poll as caught up if all that it could not read has failed for too long. Otherwise one such
// source would keep every window open for good.
func (r *runner) applyPatience(result *polled) {
	stopped := result.stopped
	if stopped == nil {
		stopped = &follow.SourceError{}
	}
	result.Stalled = map[sealed.Text]stall{}
	isWaiting := false
	for _, name := range stopped.Sources {
		s, isKnown := r.Stalled[sealed.Text(name)]
		if !isKnown {
			s.Since = time.Now().UTC()
		}
		isOverdue := time.Since(s.Since) >= r.Patience
		switch {
		case r.Command == "":
		case isOverdue && !s.IsGivenUp:
			r.Read.Warn(fmt.Errorf("%s: has not been read for %v, so windows no longer wait for it", name, r.Patience))
		case !isKnown && (r.Follow || r.State != ""):
			r.Read.Warn(fmt.Errorf("%s: cannot be read, and holds windows open for up to %v (--patience)", name, r.Patience))
		}
		s.IsGivenUp, isWaiting = isOverdue, isWaiting || !isOverdue
		result.Stalled[sealed.Text(name)] = s
	}
	result.changed = result.changed || !maps.Equal(result.Stalled, r.Stalled)
	if result.stopped != nil && !isWaiting && !stopped.Behind {
		result.caughtUp = true
	}
}
