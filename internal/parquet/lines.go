package parquet

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/vector"
)

// A thread may be up to this many blocks ahead of the tool.
const mostBlocksAhead = 64

// ThreadCost is about what a thread takes for those, and for the pages of a usual file.
const ThreadCost = 48 * memory.MiB

// mostLines bounds the lines of a block, since tools keep some tens of bytes for each.
const mostLines = 16 << 10

var errLongRow = errors.New("a row is longer than the limit of 256 MiB")

// printers turn a scan's tasks into lines, side by side. The blocks of a task all count their rows from its first.
// So only the last has any Lines, and that one has the task's bad records too.
type printers struct {
	threads, blocksAhead int

	order   chan chan printed // for each task
	current chan printed
}

type printed struct {
	block *record.Block
	fault error // follows its lines
}

var spareBlocks = sync.Pool{New: func() any { return new(record.Block) }}

// Lines replaces block by the next lines, and takes its buffers in exchange. An error other than io.EOF
// comes after those lines. Close must follow.
func (s *Scan) Lines(block *record.Block) error {
	if s.lines == nil {
		s.startPrinters()
	}
	for p := s.lines; ; p.current = nil {
		if p.current == nil {
			if p.current = <-p.order; p.current == nil {
				return cmp.Or(s.ctx.Err(), io.EOF)
			}
		}
		if next, more := <-p.current; more {
			emptied := record.Block{Data: block.Data[:0], ParentRows: block.ParentRows[:0]}
			*block, *next.block = *next.block, emptied
			if cap(next.block.Data) < 4*record.BlockSize {
				spareBlocks.Put(next.block)
			}
			return next.fault
		} else if err := s.ctx.Err(); err != nil { // the task may have been cut short
			return err
		}
	}
}

// Close ends the work of Lines, and may be called during that.
func (s *Scan) Close() { s.stop() }

// affordPrinters fits their threads to the budget. One that cannot be well ahead of the tool would do no good.
func (s *Scan) affordPrinters() *printers {
	threads := max(s.query.Threads, 1)
	if s.query.Budget > 0 {
		threads = min(threads, max(1, int(s.query.Budget/ThreadCost)))
	}
	if threads == 1 {
		return &printers{threads: 1, blocksAhead: 4}
	}
	return &printers{threads: threads, blocksAhead: mostBlocksAhead}
}

func (s *Scan) startPrinters() {
	ctx := s.ctx
	s.lines = s.affordPrinters()
	// Those in the channel are being printed, and so is the one that is being read.
	s.lines.order = make(chan chan printed, s.lines.threads-1)
	go func() {
		defer close(s.lines.order)
		for t := s.nextTask(); t != nil; t = s.nextTask() {
			blocks := make(chan printed, s.lines.blocksAhead)
			if !send(ctx, s.lines.order, blocks) {
				return
			}
			go t.print(ctx, blocks)
		}
	}()
}

func send[T printed | chan printed](ctx context.Context, to chan<- T, item T) bool {
	select {
	case to <- item:
		return true
	case <-ctx.Done():
		return false
	}
}

func (t *task) print(ctx context.Context, blocks chan<- printed) {
	defer close(blocks)
	last := &record.Block{Origin: t.scan.origin, Lines: int(t.to - t.from)}
	t.done, last.Vectors = func() {}, blockRows{t, last}
	block, err := t.printRows(last.Vectors, func(full *record.Block) bool { return ctx.Err() == nil && send(ctx, blocks, printed{block: full}) })
	last.Data = block.Data
	last.ParentRows = block.ParentRows
	last.Vectors = nil
	send(ctx, blocks, printed{last, err})
}

// printRows passes on each block that is full, and returns the rest.
func (t *task) printRows(source vector.Source, pass func(*record.Block) bool) (block *record.Block, err error) {
	defer contain(&err)
	newBlock := func() {
		block, _ = spareBlocks.Get().(*record.Block)
		block.Origin = t.scan.origin
		block.Data = slices.Grow(block.Data, record.BlockSize+record.BlockSize/8)
	}
	newBlock()
	texts := make([]vector.Texts, len(t.scan.fields))
	for {
		rows, err := source.Next()
		if len(rows) == 0 {
			return block, err
		}
		for i := range texts {
			texts[i] = source.Texts(i, rows, &t.columns[i].printed)
		}
		for done := 0; done < len(rows); {
			start := done
			if block.Data, done, err = appendLines(block.Data, texts, start, len(rows)); err != nil {
				return block, t.inGroup(err)
			}
			block.ParentRows = append(block.ParentRows, rows[start:done]...)
			if len(block.Data) >= record.BlockSize || len(block.ParentRows) >= mostLines {
				if !pass(block) {
					return new(record.Block), context.Canceled
				}
				newBlock()
			}
		}
	}
}

// appendLines appends the lines from one row up to another, or until the block is full, and returns where it stopped.
// It leaves padding after them.
func appendLines(block []byte, columns []vector.Texts, row, endRow int) ([]byte, int, error) {
	if len(columns) == 0 {
		for ; row < endRow; row++ {
			block = append(block, '\n')
		}
		return padded(block, len(block)), row, nil
	}
	end, out := len(block), block[:cap(block)]
	for ; row < endRow && end < record.BlockSize; row++ {
		start := end
		for i := range columns {
			c := &columns[i]
			from, size := int(c.Spans[row].From), int(c.Spans[row].To-c.Spans[row].From)
			if end+size+padding >= len(out) {
				if end+size-start > record.MaxLine {
					return out[:start], row, errLongRow
				}
				out = slices.Grow(out[:end], size+padding+1)
				out = out[:cap(out)]
			}
			if size <= 32 {
				memory.Move32(out, end, c.Data, from)
			} else {
				copy(out[end:], c.Data[from:from+size])
			}
			end += size + 1
			out[end-1] = '\t'
		}
		out[end-1] = '\n'
	}
	return out[:end], row, nil
}
