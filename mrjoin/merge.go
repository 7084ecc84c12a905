package mrjoin

import (
	"bufio"
	"bytes"
	"io"
	"sync"

	"mrtools/internal/extsort"
	"mrtools/internal/record"
	"mrtools/internal/spool"
)

// mergeJoin walks two sorted inputs in step. It holds only RIGHT's rows with the key at hand.
type mergeJoin struct {
	*join
	out         *bufio.Writer
	left, right *cursor
	group       group
}

func (j *join) merge(out io.Writer) error {
	stop := make(chan struct{})
	defer close(stop)
	var settling sync.Mutex
	m := &mergeJoin{
		join: j, out: bufio.NewWriterSize(out, record.BlockSize),
		left: startCursor(j.left, &settling, stop), right: startCursor(j.right, &settling, stop),
		group: group{limit: int(j.Resources.Budget / 4), spill: spool.NewSpill(j.Resources.TempDir)},
	}
	defer m.group.spill.Close()
	// Both inputs are read to their ends, since disorder anywhere could hide a match.
	for m.left.err == nil && m.right.err == nil && (m.left.row != nil || m.right.row != nil) {
		if err := m.step(); err != nil {
			return err
		}
	}
	if m.left.err != nil {
		return m.left.err
	} else if m.right.err != nil {
		return m.right.err
	}
	return m.out.Flush()
}

func (m *mergeJoin) step() error {
	left, right := m.left.row, m.right.row
	var order int
	switch {
	case right == nil:
		order = -1
	case left == nil:
		order = 1
	default:
		order = m.left.compare(left.key(), right.key())
	}
	switch {
	case order > 0:
		defer m.right.advance()
		if !m.keepsRight {
			return nil
		}
		return m.write(m.appendUnmatchedRight(m.out.AvailableBuffer(), right))
	case order < 0 || !m.canMatch(left.key()):
		defer m.left.advance()
		return m.write(m.appendAlone(m.out.AvailableBuffer(), left, false))
	}
	return m.joinGroup()
}

func (m *mergeJoin) joinGroup() error {
	g := &m.group
	g.start(m.right.row.key())
	for ; m.right.row != nil && bytes.Equal(m.right.row.key(), g.key); m.right.advance() {
		if !m.filters {
			if err := g.add(m.right.row.rest()); err != nil {
				return err
			}
		}
	}
	if err := g.finish(); err != nil {
		return err
	}
	for ; m.left.row != nil && bytes.Equal(m.left.row.key(), g.key); m.left.advance() {
		err := g.each(func(others []byte) error { return m.write(m.appendPair(m.out.AvailableBuffer(), m.left.row, others)) })
		if err != nil {
			return err
		}
		if err := m.write(m.appendAlone(m.out.AvailableBuffer(), m.left.row, true)); err != nil {
			return err
		}
	}
	return nil
}

func (m *mergeJoin) write(line []byte) error {
	_, err := m.out.Write(line)
	return err
}

// group is the other fields of RIGHT's rows with one key: the first in memory, any more in a spill.
type group struct {
	key      []byte
	limit    int
	held     extsort.Batch
	spill    *spool.File
	overflow *spool.Stream
	run      *extsort.RunWriter
}

func (g *group) start(key []byte) {
	g.key = append(g.key[:0], key...)
	g.held.Reset()
	if g.overflow != nil {
		g.spill.Close()
		g.overflow = nil
	}
}

func (g *group) add(others []byte) error {
	if g.held.Size() <= g.limit {
		g.held.Add(nil, others)
		return nil
	}
	if g.overflow == nil {
		g.overflow = g.spill.NewStream()
		g.run = extsort.NewRunWriter(g.overflow, extsort.DefaultExtent)
	}
	return g.run.Add(nil, others)
}

func (g *group) finish() error {
	if g.overflow == nil {
		return nil
	}
	return g.run.Close()
}

func (g *group) each(use func(others []byte) error) error {
	for i := range g.held.Len() {
		_, others := g.held.Record(i)
		if err := use(others); err != nil {
			return err
		}
	}
	if g.overflow == nil {
		return nil
	}
	return extsort.NewRunReader(g.overflow.Reader()).Each(func(_, others []byte) error { return use(others) })
}
