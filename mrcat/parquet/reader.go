package parquet

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// reader is one thread's way through the file. Its tasks come in order, so it only moves forward.
type reader struct {
	file    *File
	columns []*column
	width   int
	group   int
	row     int64
}

func newReader(f *File, chosen []int) *reader {
	return &reader{file: f, columns: newColumns(f, chosen), width: len(chosen), group: -1}
}

func (r *reader) run(ctx context.Context, tasks <-chan *task) {
	var failure error // after one, the columns are in no known state
	for t := range tasks {
		if failure == nil {
			failure = r.do(ctx, t)
		}
		t.err = failure
		close(t.blocks)
	}
}

func (r *reader) do(ctx context.Context, t *task) (err error) {
	defer contain(&err)
	if err := r.seek(t.group, t.from); err != nil {
		return err
	}
	for r.row < t.to {
		block, _ := blocks.Get().(*[]byte)
		if *block, err = r.fillBlock(*block, t.to); err != nil {
			return err
		}
		if !send(ctx, t.blocks, block) || ctx.Err() != nil {
			return ctx.Err()
		}
	}
	for i := 0; i < len(r.columns) && err == nil && t.to == r.file.groups[t.group].NumRows; i++ {
		err = r.columns[i].finish()
	}
	return err
}

func (r *reader) seek(group int, row int64) error {
	if group != r.group {
		if err := r.open(group); err != nil {
			return err
		}
	}
	for _, c := range r.columns {
		if err := c.skip(row - r.row); err != nil {
			return err
		}
	}
	r.row = row
	return nil
}

// open starts on a row group. The first bytes of remote columns are fetched side by side.
func (r *reader) open(group int) error {
	r.group, r.row = group, 0
	stride := int64(64 << 10)
	if r.file.remote {
		leaves := 1
		for _, c := range r.columns {
			leaves += len(c.chunks)
		}
		stride = max(256<<10, 16<<20/int64(leaves))
	}
	var fetching errgroup.Group
	fetching.SetLimit(16)
	for _, c := range r.columns {
		c.spans = nil
		for _, chunk := range c.chunks {
			if err := chunk.open(r.file, &r.file.groups[group], stride); err != nil {
				_ = fetching.Wait() // this error comes first
				return c.blame(err)
			}
			if r.file.remote {
				fetching.Go(func() error { return c.blame(chunk.pages.fetch(1)) })
			}
		}
	}
	return fetching.Wait()
}

func (r *reader) fillBlock(block []byte, end int64) (_ []byte, err error) {
	for r.row < end && len(block) < blockSize {
		count := int(min(end-r.row, batchSize))
		for _, c := range r.columns {
			if len(c.spans) == 0 {
				if err := c.fill(end - r.row); err != nil {
					return nil, err
				}
			}
			count = min(count, len(c.spans))
		}
		if block, count, err = appendLines(block, r.columns, count, r.width); err != nil {
			return nil, err
		}
		for _, c := range r.columns {
			c.spans = c.spans[count:]
		}
		r.row += int64(count)
	}
	return block, nil
}
