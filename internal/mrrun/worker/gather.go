package worker

import (
	"context"
	"errors"
	"io"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/spool"
	"mrtools/internal/mrrun/wire"
	"mrtools/internal/store"
)

// supplier is a host from which a reducer fetches. One stream brings all of its map outputs, in order.
type supplier struct {
	wire.Fetch
	direct func() *wire.Link
	link   *wire.Link
	stream *wire.Stream
}

// gather copies a reducer's part of each map output to out, in input order.
func (w *worker) gather(ctx context.Context, attempt *job.Attempt, side job.Kind, out io.Writer) error {
	ctx, closeStreams := context.WithCancel(ctx)
	defer closeStreams()
	suppliers := map[int]*supplier{}
	for _, held := range attempt.Sources[side] {
		if held.Host == w.setup.Index {
			continue
		}
		if suppliers[held.Host] == nil {
			suppliers[held.Host] = &supplier{Fetch: wire.Fetch{Host: held.Host, Part: attempt.Number}, direct: w.peers.link(held.Host, attempt.Peers[held.Host])}
		}
		suppliers[held.Host].IDs = append(suppliers[held.Host].IDs, held.ID)
	}
	watched := &store.WatchedWriter{Writer: out}
	for _, held := range attempt.Sources[side] {
		var err error
		from := suppliers[held.Host]
		if from == nil {
			err = w.copyOwn(watched, held.ID, attempt.Number)
		} else {
			err = from.next(ctx, w.driver, watched)
		}
		if watched.Err != nil {
			return watched.Err
		} else if err != nil {
			lost := &job.Lost{Held: held, Direct: from != nil && from.link != w.driver && errors.Is(err, wire.ErrBroken)}
			if lost.Direct && ctx.Err() == nil {
				from.link.Close(err) // so that the next attempt goes through the driver
			}
			return &job.Fault{Message: "fetching map output: " + err.Error(), Status: job.StatusLost, Lost: lost}
		}
	}
	return nil
}

func (w *worker) copyOwn(out io.Writer, id uint64, part int) error {
	kept, err := w.outputs.find(id)
	if err == nil {
		_, err = spool.Copy(out, kept.spool.Reader(kept.Parts[part]))
	}
	return err
}

func (s *supplier) next(ctx context.Context, driver *wire.Link, out io.Writer) (err error) {
	if s.stream == nil {
		if s.link = s.direct(); s.link == nil {
			s.link = driver
		}
		if s.stream, err = wire.Call(ctx, s.link, wire.OpFetch, s.Fetch); err != nil {
			return err
		}
	}
	return s.stream.Drain(out)
}
