package driver

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/spool"
	"mrtools/internal/mrrun/wire"
	"mrtools/internal/store"
)

// start makes an attempt at a task, on a host to which the scheduler has given it.
func (d *driver) start(ctx context.Context, w *work, h *host) {
	attempt := &job.Attempt{Task: w.Task, ID: rand.Uint64(), Count: w.Attempts - 1, Share: d.scheduler.Share(&w.Entry, h.Host)}
	if w.Kind == job.Reduce {
		attempt.Shuffled, attempt.Sources = d.shuffled()
		for _, peer := range d.hosts {
			attempt.Peers = append(attempt.Peers, peer.ready.Address)
		}
	}
	d.attempts.Add(1)
	go func() {
		o, err := d.attempt(ctx, attempt, h)
		d.attempts.Done()
		if ctx.Err() != nil || d.launcher.Ending.Load() {
			return
		}
		if err == nil && o.hostLost { // the loop is to hear of the host first
			h.link.Close(wire.ErrBroken)
			select {
			case <-h.mourned:
			case <-d.ctx.Done():
			}
		}
		d.post(func() error {
			if err != nil {
				return err
			}
			return d.settleAttempt(w, h, o)
		})
	}()
}

// attempt returns an error only for a fault of the driver's own.
func (d *driver) attempt(ctx context.Context, attempt *job.Attempt, h *host) (*outcome, error) {
	began := time.Now()
	o := &outcome{Name: attempt.Name(), Line: attempt.Line, Host: h.Name, ID: attempt.ID, Held: d.scheduler.Holds(attempt.Kind)}
	if d.writesParts() && !o.Held && !h.link.Remote.Load() {
		attempt.File = d.journal.partPath(attempt.ID)
	}
	stderr := &spool.Writer{File: d.report.messages}
	defer func() { stderr.File.Discard(stderr.Extents) }()
	err := d.receive(attempt, o, func(out io.Writer) (err error) {
		if o.unsent = h.gone(); o.unsent {
			return wire.ErrBroken
		}
		o.Result, err = h.run(ctx, attempt, out, stderr)
		return err
	})
	switch {
	case err != nil && (ctx.Err() != nil || d.launcher.Ending.Load()):
		o.Result.Fault = &job.Fault{Message: "it was stopped", Status: job.StatusStopped}
	case errors.Is(err, wire.ErrBroken):
		o.Result.Fault = &job.Fault{Message: "the host was lost", Status: job.StatusLost, Hint: "if it is safe to run such a task twice, use --failover"}
		o.hostLost = true
	case err != nil:
		return nil, err
	}
	return o, d.record(attempt, o, began, stderr)
}

// run has a worker make an attempt, on a stream that an earlier one has left, if there is one.
func (h *host) run(ctx context.Context, attempt *job.Attempt, out, stderr io.Writer) (result job.Result, err error) {
	var s *wire.Stream
	select {
	case s = <-h.idle:
		err = wire.Send(s, attempt)
	default:
		s, err = wire.Call(ctx, h.link, wire.OpAttempt, attempt)
	}
	if err == nil {
		err = s.Drain(out, stderr, statusWriter{h})
	}
	if err == nil {
		result, err = wire.Receive[job.Result](s)
	}
	if err == nil { // any error ends the link, or the job
		select {
		case h.idle <- s:
		default:
			s.Close()
		}
	}
	return result, err
}

// receive has run write an attempt's output to where it waits for the job's end, or for its turn.
// run sets the result. The output of a failed attempt is dropped.
func (d *driver) receive(attempt *job.Attempt, o *outcome, run func(io.Writer) error) error {
	if d.writesParts() && !o.Held && attempt.File == "" {
		path := d.journal.partPath(attempt.ID)
		err := store.WritePart(path, run)
		if o.Result.Fault != nil {
			_ = os.Remove(path) // or else it goes with its directory
		}
		return err
	}
	out := &spool.Writer{File: d.outputs}
	err := run(out)
	if err != nil || o.Result.Fault != nil {
		d.outputs.Discard(out.Extents)
	} else {
		o.Extents = out.Extents
	}
	return err
}

// record logs an attempt. It passes on the stderr of one that succeeded, and keeps the end of another's.
func (d *driver) record(attempt *job.Attempt, o *outcome, began time.Time, stderr *spool.Writer) error {
	if d.JobLog != "" || d.Finally != "" {
		o.row = logRow(attempt, o, began)
		if err := d.report.log(o.row); err != nil {
			return err
		}
	}
	if o.Result.Fault != nil {
		o.lastWords = lastLines(readEnd(stderr))
		return nil //nolint:nilerr // the task's fault is not the driver's
	}
	if len(stderr.Extents) > 0 {
		d.report.pass(stderr.File.Reader(stderr.Extents))
	}
	return d.journal.add(o)
}

// mostWords is how many bytes of a failed command's stderr are shown.
const mostWords = 2000

func readEnd(stderr *spool.Writer) []byte {
	first, size := len(stderr.Extents), int64(0)
	for ; first > 0 && size < mostWords; first-- {
		size += stderr.Extents[first-1].Size
	}
	text, _ := io.ReadAll(stderr.File.Reader(stderr.Extents[first:])) // the task's failure matters more
	return text
}

// lastLines sets off the end of a command's stderr from the message that it follows.
func lastLines(stderr []byte) string {
	const mostLines, margin = 10, "\n  | "
	text := strings.TrimRight(string(stderr[max(0, len(stderr)-mostWords):]), "\n")
	if text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	return margin + strings.Join(lines[max(0, len(lines)-mostLines):], margin)
}

type statusWriter struct{ *host }

func (w statusWriter) Write(status []byte) (int, error) {
	text := strings.ToValidUTF8(strings.Map(func(r rune) rune { return max(r, ' ') }, string(status)), "?")
	w.status.Store(&text)
	return len(status), nil
}
