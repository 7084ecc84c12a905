package parquet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync"

	"mrtools/internal/delegate"
	"mrtools/internal/hint"
	"mrtools/internal/pipe"
)

// A thread may be this far ahead of the output. Larger row groups are cut into tasks of about half that.
const blocksAhead = 64

// A task is a run of rows in one row group.
type task struct {
	group    int
	from, to int64
	blocks   chan *[]byte
	err      error // valid once blocks is closed
}

// WriteRows writes the chosen rows as TSV.
func (f *File) WriteRows(ctx context.Context, out io.Writer, chosen delegate.Selection) error {
	if err := f.check(chosen); err != nil {
		return err
	}
	threads := max(chosen.Threads, 1)
	if f.remote {
		threads = max(threads, 4) // they mostly wait
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	work, order := make(chan *task), make(chan *task, threads)
	running.Go(func() {
		defer close(order)
		defer close(work)
		for t := range f.tasks(chosen) {
			if threads > 0 {
				threads--
				running.Go(func() { newReader(f, chosen.Columns).run(ctx, work) })
			}
			if !send(ctx, work, t) || !send(ctx, order, t) {
				return
			}
		}
	})
	o := &output{out: out, capacity: pipe.Capacity(out)}
	return cmp.Or(writeInOrder(o, order), o.flush(), ctx.Err())
}

func send[T *task | *[]byte](ctx context.Context, to chan<- T, item T) bool {
	select {
	case to <- item:
		return true
	case <-ctx.Done():
		return false
	}
}

func writeInOrder(o *output, tasks <-chan *task) error {
	for t := range tasks {
		for block := range t.blocks {
			if err := o.write(block); err != nil {
				return err
			}
		}
		if t.err != nil {
			return fmt.Errorf("row group %d, %w", t.group+1, t.err)
		}
	}
	return nil
}

func (f *File) check(chosen delegate.Selection) error {
	if chosen.From < 0 || chosen.To > len(f.groups) || len(chosen.Columns) == 0 ||
		slices.Min(chosen.Columns) < delegate.NoColumn || slices.Max(chosen.Columns) >= len(f.fields) {
		return errors.New("the file lacks the chosen columns or row groups, so it may have changed")
	}
	for _, index := range chosen.Columns {
		if index == delegate.NoColumn {
			continue
		}
		if err := f.fields[index].unreadable(); err != nil {
			return hint.Errorf("choose only other columns", "column %q: %w", f.fields[index].name, err)
		}
	}
	return nil
}

func (f *File) tasks(chosen delegate.Selection) iter.Seq[*task] {
	return func(yield func(*task) bool) {
		for group := chosen.From; group < chosen.To; group++ {
			rows, step := f.groups[group].NumRows, f.taskRows(group, chosen)
			for from := int64(0); from < rows; from += step {
				if !yield(&task{group: group, from: from, to: from + min(step, rows-from), blocks: make(chan *[]byte, blocksAhead)}) {
					return
				}
			}
		}
	}
}

// taskRows returns how many rows of a group make a task. To find its rows, a thread reads the headers of all
// earlier pages, which is slow in a remote file, and tells nothing where values repeat.
func (f *File) taskRows(group int, chosen delegate.Selection) int64 {
	const usualWidth = 8 // of a value's text, beyond its stored size
	g := &f.groups[group]
	if f.remote || chosen.Threads <= 1 {
		return g.NumRows
	}
	size := 0.0
	for _, index := range chosen.Columns {
		if index == delegate.NoColumn {
			continue
		}
		for _, l := range f.fields[index].leaves {
			if l.rep > 0 {
				return g.NumRows
			}
			size += float64(g.Columns[l.index].MetaData.TotalUncompressedSize) + usualWidth*float64(g.NumRows)
		}
	}
	tasks := max(1, int64(size/(blocksAhead*blockSize/2)))
	return g.NumRows/tasks + 1
}
