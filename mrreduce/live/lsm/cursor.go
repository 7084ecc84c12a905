package lsm

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// cursor moves forward through a run. It holds one block of each level.
type cursor struct {
	*level  // the leaves, whose record is the cursor's
	run     *Run
	compare func(a, b []byte) int
	levels  []level // from the leaves up
	started bool
	ended   bool // also after an error
	err     error
}

// level is a place in a block.
type level struct {
	key, piece []byte
	stamp      int64
	rest       []byte

	buffer []byte // a stretch of the file that holds the block
	offset int64
}

const mostAhead = 128 << 10

func newCursor(run *Run, compare func(a, b []byte) int) *cursor {
	c := &cursor{run: run, compare: compare, levels: make([]level, run.Height+1)}
	c.level = &c.levels[0]
	return c
}

func (c *cursor) fail(err error) { c.err, c.ended = err, true }

// fetch returns a block's bytes. While blocks are asked for in a row, it reads further and further ahead.
func (c *cursor) fetch(l *level, b block) ([]byte, error) {
	length, end := int64(b.Length), l.offset+int64(len(l.buffer))
	switch {
	case b.Offset < 0 || b.Offset > c.run.Size-length:
		return nil, ErrDamaged
	case c.run.file == nil:
		return c.run.Data[b.Offset:][:length], nil
	case b.Offset >= l.offset && b.Offset+length <= end:
		return l.buffer[b.Offset-l.offset:][:length], nil
	}
	size := length
	if b.Offset <= end {
		size = min(max(length, min(2*int64(len(l.buffer)), mostAhead)), c.run.Size-b.Offset)
	}
	l.buffer, l.offset = slices.Grow(l.buffer[:0], int(size))[:size], b.Offset
	_, err := c.run.file.ReadAt(l.buffer, b.Offset)
	if errors.Is(err, io.EOF) {
		err = ErrDamaged
	}
	return l.buffer[:length], err
}

// enter puts a level at the first record of a block.
func (c *cursor) enter(l *level, b block) {
	data, err := c.fetch(l, b)
	if err == nil && checksum(data) != b.Sum {
		err = ErrDamaged
	}
	l.rest, l.key, l.stamp = data, l.key[:0], 0
	if err != nil {
		c.fail(err)
		return
	}
	c.step(l)
}

// descend puts a level at the start of the block that the level above it names.
func (c *cursor) descend(height int) {
	ref := c.levels[height+1].piece
	if len(ref) != blockRefSize {
		c.fail(ErrDamaged)
		return
	}
	order := binary.LittleEndian
	c.enter(&c.levels[height], block{int64(order.Uint64(ref)), order.Uint32(ref[8:]), order.Uint32(ref[12:])})
}

// step decodes the next record of a block.
func (c *cursor) step(l *level) {
	shared, rest := cutUvarint(l.rest)
	more, rest := cutUvarint(rest)
	if shared > uint64(len(l.key)) || more > uint64(len(rest)) {
		c.fail(ErrDamaged)
		return
	}
	l.key = append(l.key[:shared], rest[:more]...)
	zigzag, rest := cutUvarint(rest[more:])
	length, rest := cutUvarint(rest)
	if length > uint64(len(rest)) {
		c.fail(ErrDamaged)
		return
	}
	l.stamp += int64(zigzag>>1) ^ -int64(zigzag&1)
	l.piece, l.rest = rest[:length], rest[length:]
}

// cutUvarint returns a number that is no length, if data does not start with one.
func cutUvarint(data []byte) (n uint64, rest []byte) {
	for i, b := range data {
		n |= uint64(b&0x7f) << (7 * i & 63)
		if b < 0x80 {
			return n, data[i+1:]
		}
	}
	return 1 << 63, nil
}

// next moves to the next record.
func (c *cursor) next() {
	height := 0
	for height < len(c.levels) && len(c.levels[height].rest) == 0 {
		height++
	}
	if height == len(c.levels) {
		c.ended = true
		return
	}
	for c.step(&c.levels[height]); height > 0 && !c.ended; {
		height--
		c.descend(height)
	}
}

// seek moves to the first record whose key is not below key, which is nil for the least of all.
func (c *cursor) seek(key []byte) {
	below := func(l *level) bool { return !c.ended && key != nil && c.compare(l.key, key) < 0 }
	height := 0
	if !c.started {
		c.started, height = true, c.run.Height
		c.enter(&c.levels[height], c.run.Root)
	} else if !below(c.level) {
		return
	}
	// The record above a block has that block's last key.
	for height < c.run.Height && below(&c.levels[height+1]) {
		height++
	}
	for {
		for l := &c.levels[height]; below(l); {
			if c.ended = len(l.rest) == 0; !c.ended {
				c.step(l)
			}
		}
		height--
		if height < 0 || c.ended {
			return
		}
		c.descend(height)
	}
}
