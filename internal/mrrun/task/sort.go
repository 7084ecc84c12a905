package task

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"sync"

	"mrtools/internal/input"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/spool"
	"mrtools/internal/record"
)

// gather is the first stage of a reducer.
func (a *attempt) gather(s job.Stage) stage {
	header := a.Shuffled.Headers[s.Side]
	a.headerDue = a.headerDue || header != nil && s.Side == job.Map
	return func(ctx context.Context, _, stdout *os.File) error {
		return a.sort(ctx, s, header, stdout, func(ctx context.Context, w io.Writer) error {
			return a.Gather(ctx, s.Side, countingWriter{w, &a.result.Read})
		})
	}
}

type countingWriter struct {
	io.Writer
	count *int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	*w.count += int64(len(p))
	return w.Writer.Write(p)
}

// checkAndSort prepares records for a combiner. It refuses those that the shuffle would.
func (a *attempt) checkAndSort(s job.Stage, shapes []input.Shape) stage {
	return func(ctx context.Context, stdin, stdout *os.File) error {
		return a.withKeys(stdin, shapes, s, func(r *keyed) error {
			return a.sort(ctx, s, r.header, stdout, func(_ context.Context, w io.Writer) error {
				var lines []byte
				return r.inOrder(func(table *record.Table, row int) {
					lines = append(append(lines, table.Original(row)...), '\n')
				}, func() error {
					_, err := w.Write(lines)
					lines = lines[:0]
					return err
				})
			})
		})
	}
}

// sort writes a header, which gives meaning to names, and then records: in the order of the stage's key, then of its
// further keys, then of their lines. Most parts of a small job have nothing to sort, and start no mrsort.
func (a *attempt) sort(ctx context.Context, s job.Stage, header []byte, out *os.File, records func(context.Context, io.Writer) error) error {
	write := func(ctx context.Context, w, body io.Writer) error {
		if err := writeLine(w, header); err != nil {
			return err
		}
		return records(ctx, body)
	}
	if s.Key == "" || s.Header && header == nil { // then there are no records either
		return producer(func(ctx context.Context, w *os.File) error { return write(ctx, w, w) })(ctx, nil, out)
	}
	args, err := a.sortArgs(s, header)
	if err != nil {
		return err
	}
	ahead := &lookAhead{decided: make(chan struct{})}
	if len(s.Order) > 0 || len(header) > mostAhead { // mrsort also checks the further keys
		ahead.decide(true)
	}
	return chain(ctx, producer(func(ctx context.Context, w *os.File) error {
		defer ahead.decide(false)
		return write(ctx, w, io.MultiWriter(ahead, w))
	}), func(ctx context.Context, stdin, _ *os.File) error {
		if <-ahead.decided; ahead.several {
			return a.tool(job.Stage{Args: args}, outputOf(""))(ctx, stdin, out)
		}
		return producer(func(_ context.Context, w *os.File) error { return spool.CopyTo(w)(stdin) })(ctx, nil, out)
	})
}

// mostAhead fits any pipe twice.
const mostAhead = 2048

// lookAhead finds out whether more than one short line is written.
type lookAhead struct {
	lines, size int
	several     bool
	decided     chan struct{}
	once        sync.Once
}

func (l *lookAhead) decide(several bool) {
	l.once.Do(func() { l.several = several; close(l.decided) })
}

func (l *lookAhead) Write(p []byte) (int, error) {
	l.lines, l.size = l.lines+bytes.Count(p[:min(len(p), mostAhead)], []byte{'\n'}), l.size+len(p)
	if l.lines > 1 || l.size > mostAhead {
		l.decide(true)
	}
	return len(p), nil
}

func (a *attempt) sortArgs(s job.Stage, header []byte) ([]string, error) {
	origin := record.Origin{Format: a.Spec.Format, Header: header}
	list, err := origin.ParseList(s.Key)
	args, blanks := append([]string{"mrsort", "--raw"}, job.FormatArgs(origin.Format, header != nil)...), ""
	if origin.Format.Blanks {
		blanks = "b"
	}
	for _, fields := range list {
		for _, column := range (record.List{fields}).Columns(len(origin.Names())) {
			args = append(args, fmt.Sprintf("-k%d%s,%d", column+1, blanks, column+1))
		}
		if fields.End == record.Open {
			args = append(args, fmt.Sprintf("-k%d%s", fields.First+1, blanks))
		}
	}
	for _, key := range s.Order {
		args = append(args, "-k", key)
	}
	return args, a.placed(err, false)
}
