package follow

import (
	"errors"
	"io"
	"math"
	"sync"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/store"
)

// errChanged means that a rotation got in the way of a scan, which is then made again.
var errChanged = errors.New("it keeps changing while it is read")

// unknownSize is the size of decoded content until its end has been reached.
const unknownSize = math.MaxInt64

// content is the bytes that lines are read from: a file's, decoded if need be, or a partition's.
type content struct {
	io.ReaderAt
	name        string
	floor, size int64 // what lies between them can be read
	raw         bool  // a live file is not decoded, and a copy only decompressed
	marked      bool  // its text begins with a byte order mark
	segments    bool  // it is a partition: raw, and with a start that expires
	probe       Mark  // the end, when it was opened: while that holds, it has not been truncated
}

func (c *content) changed() error { return store.Named(c.name, errChanged) }

// markAt returns the mark of an offset that the content is known to reach.
func (c *content) markAt(offset int64) (Mark, error) {
	mark, reaches, err := c.tryMark(offset)
	if err == nil && !reaches {
		err = c.changed()
	}
	return mark, err
}

// windows spares the collector: a poll makes several marks in each file that has changed.
var windows = sync.Pool{New: func() any { return new([markWindow]byte) }}

func (c *content) tryMark(offset int64) (mark Mark, reaches bool, err error) {
	mark.Offset = offset
	buffer, _ := windows.Get().(*[markWindow]byte)
	defer windows.Put(buffer)
	window := buffer[:min(offset, markWindow)]
	hashAt := func(from int64) uint64 {
		if err == nil {
			_, err = c.ReadAt(window, from)
		}
		return xxhash.Sum64(window)
	}
	if offset > 0 && !c.segments {
		mark.Head = hashAt(0)
	}
	if from := offset - int64(len(window)); from == 0 && !c.segments {
		mark.Tail = mark.Head
	} else if offset > 0 && from >= c.floor {
		mark.Tail = hashAt(from)
	}
	if errors.Is(err, io.EOF) {
		return Mark{}, false, nil
	}
	return mark, err == nil, store.Named(c.name, err)
}

// holds reports whether the content has the bytes that the mark was made from.
func (c *content) holds(mark Mark) (bool, error) {
	found, reaches, err := c.tryMark(mark.Offset)
	cannotCompare := c.segments && (found.Tail == 0 || mark.Tail == 0)
	return reaches && (found == mark || cannotCompare), err
}

// checkIntact fails if the file has been truncated since it was opened.
func (c *content) checkIntact() error {
	intact, err := c.holds(c.probe)
	if err == nil && !intact {
		return c.changed()
	}
	return err
}

// intactMarkAt is markAt followed by checkIntact, which at the end of the file would only make the same mark again.
func (c *content) intactMarkAt(offset int64) (Mark, error) {
	mark, err := c.markAt(offset)
	if err == nil && mark != c.probe {
		err = c.checkIntact()
	}
	return mark, err
}

// length returns the size of the content, or limit if it is larger.
func (c *content) length(limit int64) (int64, error) {
	if d, ok := c.ReaderAt.(*decoded); ok {
		length, err := d.advance(limit)
		return length, store.Named(c.name, err)
	}
	return min(c.size, limit), nil
}

// endMark returns the mark of the content's end, or of limit if it is longer.
func (c *content) endMark(limit int64) (Mark, error) {
	length, err := c.length(limit)
	if err != nil {
		return Mark{}, err
	}
	return c.markAt(length)
}
