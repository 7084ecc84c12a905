package parquet

import (
	"io"
	"sync"

	"mrtools/internal/pipe"
)

var blocks = sync.Pool{New: func() any { return new(make([]byte, 0, blockSize+blockSize/8)) }}

// output writes blocks and recycles them. It lends them to a pipe, but holds back a pipeful for flush to copy,
// so that whatever happens, all that was lent has been read by the end.
type output struct {
	out        io.Writer
	capacity   int
	lent, held blockQueue
}

type blockQueue struct {
	blocks []*[]byte
	size   int
}

func (q *blockQueue) push(block *[]byte) {
	q.blocks, q.size = append(q.blocks, block), q.size+len(*block)
}

// pop returns the oldest block, if at least so many bytes follow it.
func (q *blockQueue) pop(following int) *[]byte {
	if len(q.blocks) == 0 || q.size-len(*q.blocks[0]) < following {
		return nil
	}
	block := q.blocks[0]
	q.blocks, q.size = q.blocks[1:], q.size-len(*block)
	return block
}

func (o *output) write(block *[]byte) error {
	o.held.push(block)
	for block := o.held.pop(o.capacity); block != nil; block = o.held.pop(o.capacity) {
		if err := pipe.Lend(o.out, *block); err != nil {
			return err
		}
		o.lent.push(block)
		o.recycle(o.capacity)
	}
	return nil
}

func (o *output) flush() error {
	for block := o.held.pop(0); block != nil; block = o.held.pop(0) {
		if _, err := o.out.Write(*block); err != nil {
			return err
		}
		o.lent.push(block)
	}
	o.recycle(0)
	return nil
}

func (o *output) recycle(following int) {
	for block := o.lent.pop(following); block != nil; block = o.lent.pop(following) {
		if *block = (*block)[:0]; cap(*block) < 4*blockSize {
			blocks.Put(block)
		}
	}
}
