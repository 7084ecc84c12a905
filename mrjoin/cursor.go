package mrjoin

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"mrtools/internal/hint"
	"mrtools/internal/key"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// cursor walks a sorted input row by row, while a goroutine reads and checks the blocks ahead.
type cursor struct {
	*side
	row *row // nil at the end, or after an error
	err error

	ready, free chan *parsedBlock
	block       *parsedBlock
	rest        []row
}

type parsedBlock struct {
	pipeline.Slot
	rows
	err error
}

func startCursor(s *side, settling *sync.Mutex, stop <-chan struct{}) *cursor {
	const blocks = 3
	c := &cursor{side: s, ready: make(chan *parsedBlock, blocks), free: make(chan *parsedBlock, blocks)}
	for range blocks {
		c.free <- new(parsedBlock)
	}
	go c.readAhead(settling, stop)
	c.advance()
	return c
}

func (c *cursor) readAhead(settling *sync.Mutex, stop <-chan struct{}) {
	puller, parser := pipeline.Puller{Source: c.side, Settling: settling}, c.newParser()
	var last []byte
	for {
		var b *parsedBlock
		select {
		case b = <-c.free:
		case <-stop:
			return
		}
		err := puller.Next(&b.Slot, func(block *record.Block) error {
			if err := parser.parse(block, &b.rows); err != nil || len(b.list) == 0 {
				return err
			}
			err := c.checkOrder(block, &b.rows, last)
			last = append(last[:0], b.list[len(b.list)-1].key()...)
			return err
		})
		b.err = err
		c.ready <- b
		if err != nil {
			return
		}
	}
}

func (c *cursor) checkOrder(block *record.Block, r *rows, last []byte) error {
	for i := range r.list {
		next := r.list[i].key()
		if c.compare(last, next) > 0 {
			remedy := "leave out --sorted"
			if c.From == "" { // else the keys' numbers are not those of the stored lines
				remedy += ", or sort first: " + key.SortCommand(c.first, c.keys)
			}
			return block.At(int(r.places[i]), hint.Errorf(remedy,
				"the input is not sorted: key %s comes after %s", c.first.Excerpt(next), c.first.Excerpt(last)))
		}
		last = next
	}
	return nil
}

func (c *cursor) compare(a, b []byte) int {
	if len(c.keys) == 1 {
		return bytes.Compare(a, b)
	}
	return key.CompareJoined(a, b, c.Format.Separator)
}

func (c *cursor) advance() {
	for len(c.rest) == 0 {
		if c.block != nil {
			c.free <- c.block
		}
		if c.block = <-c.ready; c.block.err != nil {
			c.row = nil
			if !errors.Is(c.block.err, io.EOF) {
				c.err = c.block.err
			}
			return
		}
		c.rest = c.block.list
	}
	c.row, c.rest = &c.rest[0], c.rest[1:]
}
