package worker

import (
	"context"
	"errors"
	"io"

	"golang.org/x/sync/errgroup"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/protocol"
	"mrtools/internal/pipe"
	"mrtools/internal/store"
	"mrtools/internal/wire"
)

// supplier is a host from which a reducer fetches. One stream brings all of its map outputs, in order.
type supplier struct {
	protocol.Fetch
	direct func() *wire.Link // nil for this host
	link   *wire.Link
	stream *wire.Stream
}

// gather copies a reducer's part of each map output to out, in input order.
func (w *worker) gather(ctx context.Context, attempt *job.Attempt, side job.Kind, out io.Writer) error {
	ctx, closeStreams := context.WithCancel(ctx)
	defer closeStreams()
	suppliers := map[int]*supplier{}
	for _, held := range attempt.Sources[side] {
		from := suppliers[held.Host]
		if from == nil {
			from = &supplier{Fetch: protocol.Fetch{Host: held.Host, Part: attempt.Number, Side: side, Shuffled: attempt.Shuffled}}
			suppliers[held.Host] = from
			if held.Host != w.setup.Index {
				from.direct = w.peers.link(held.Host, attempt.Peers[held.Host])
			}
		}
		from.IDs = append(from.IDs, held.ID)
	}
	if own := suppliers[w.setup.Index]; own != nil {
		w.prepareParts(own.Fetch)
	}
	watched := &store.WatchedWriter{Writer: out}
	for _, held := range attempt.Sources[side] {
		var part io.Reader
		var err error
		from := suppliers[held.Host]
		if from.direct != nil {
			err = from.next(ctx, w.driver, watched)
		} else if part, err = w.part(held.ID, &from.Fetch); err == nil {
			err = pipe.Copy(watched, part)
		}
		if watched.Err != nil {
			return watched.Err
		} else if err != nil {
			lost := &job.Lost{Held: held, Direct: from.direct != nil && from.link != w.driver && errors.Is(err, wire.ErrBroken)}
			if lost.Direct && ctx.Err() == nil {
				from.link.Close(err) // so that the next attempt goes through the driver
			}
			return &job.Fault{Message: "fetching map output: " + err.Error(), Status: job.StatusLost, Lost: lost}
		}
	}
	return nil
}

// part returns the reducer's part of a map output that is held here. The first to ask for an undivided one divides it.
func (w *worker) part(id uint64, fetch *protocol.Fetch) (io.Reader, error) {
	kept := w.outputs.find(id)
	if kept == nil {
		return nil, errors.New("the map output is not there")
	}
	if w.setup.Spec.Ordered {
		kept.dividing.Lock()
		defer kept.dividing.Unlock()
		if kept.divided == nil {
			divided := w.outputs.begin(id)
			if err := w.site.Divide(fetch.Side, fetch.Shuffled, kept.spool.Reader(kept.Parts[0]), divided.add); err != nil {
				divided.discard()
				return nil, err
			}
			kept.divided = divided
			kept.discard()
		}
		kept = kept.divided
	}
	return kept.spool.Reader(kept.Parts[fetch.Part]), nil
}

// prepareParts starts to divide map outputs on all of the host's threads. Reducers ask for them in one order, and would wait for each other.
func (w *worker) prepareParts(fetch protocol.Fetch) {
	if w.setup.Spec.Ordered && !w.preparing[fetch.Side].Swap(true) {
		var dividing errgroup.Group
		dividing.SetLimit(w.setup.Threads)
		go func() {
			for _, id := range fetch.IDs {
				dividing.Go(func() error { _, err := w.part(id, &fetch); return err }) // a failure comes again for the reducer
			}
		}()
	}
}

func (w *worker) serve(s *wire.Stream, fetch protocol.Fetch) {
	w.prepareParts(fetch)
	for _, id := range fetch.IDs {
		if part, err := w.part(id, &fetch); err != nil {
			s.End(err)
			return
		} else if !s.Transfer(part) {
			return
		}
	}
}

func (s *supplier) next(ctx context.Context, driver *wire.Link, out io.Writer) (err error) {
	if s.stream == nil {
		if s.link = s.direct(); s.link == nil || s.link.Ended() {
			s.link = driver
		}
		if s.stream, err = wire.Call(ctx, s.link, protocol.OpFetch, s.Fetch); err != nil {
			return err
		}
	}
	return s.stream.Drain(out)
}
