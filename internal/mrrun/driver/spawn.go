package driver

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/spool"
)

// spawnList is the lines that a task wrote to $MR_SPAWN. There may be millions, so each becomes a task only when the
// one before it starts.
type spawnList struct {
	lines   *bufio.Reader
	extents []spool.Extent
	parent  []int
	count   int
}

// spawn places the next task of a list, which may be nil, right after a task that has not finished.
func (b *board) spawn(list *spawnList, after *work) (*work, error) {
	for after.siblings = nil; list != nil; {
		line, err := list.lines.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		line = bytes.TrimSuffix(line, []byte("\n"))
		if !b.Spec.Raw {
			line = bytes.TrimRight(line, "\r")
		}
		if len(line) > 0 {
			list.count++
			w := b.add(job.Task{Kind: job.Each, Line: line, Lineage: append(slices.Clip(list.parent), list.count)})
			w.siblings = list
			b.order.insert(w, after)
			return w, nil
		} else if err != nil {
			b.outputs.Discard(list.extents)
			break
		}
	}
	return nil, nil
}
