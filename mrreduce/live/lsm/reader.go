package lsm

import (
	"bytes"
	"slices"
)

// Reader reads a tree, and only ever moves forward: keys that it has passed are not found.
type Reader struct {
	tree    *Tree
	cursors []*cursor // newest first
	key     []byte
	ok      bool
}

// NewReader returns a reader that stands before the first key.
func (t *Tree) NewReader() *Reader { return t.newReader(t.runs) }

func (t *Tree) newReader(runs []*Run) *Reader {
	r := &Reader{tree: t, key: []byte{}}
	for _, run := range slices.Backward(runs) {
		r.cursors = append(r.cursors, newCursor(run, t.compare))
	}
	return r
}

// Get passes each piece of a key's value to use, if it has one. It can do so once.
func (r *Reader) Get(key []byte, use func(stamp int64, piece []byte) error) error {
	for _, c := range r.cursors {
		c.seek(key)
		found := c.isAt(key)
		for ; c.isAt(key) && c.stamp > c.run.Expired; c.next() {
			if err := use(c.stamp, c.piece); err != nil {
				return err
			}
		}
		if c.err != nil {
			return r.tree.files.Error(c.run.File, c.err)
		}
		if found {
			break
		}
	}
	return nil
}

func (c *cursor) isAt(key []byte) bool { return !c.ended && bytes.Equal(c.key, key) }

// Seek moves to the first key that is not below key, which is nil for the least of all.
func (r *Reader) Seek(key []byte) error {
	for _, c := range r.cursors {
		c.seek(key)
	}
	return r.settle()
}

// Next moves to the key after the one that Seek or Next found.
func (r *Reader) Next() error {
	r.pass()
	return r.settle()
}

// Valid reports whether Seek or Next found a key.
func (r *Reader) Valid() bool { return r.ok }

// Key returns the key that Seek or Next found. It is valid until one of them is called again.
func (r *Reader) Key() []byte { return r.key }

// Each passes every key to use.
func (r *Reader) Each(use func(key []byte) error) error {
	err := r.Seek(nil)
	for ; err == nil && r.ok; err = r.Next() {
		if err := use(r.key); err != nil {
			return err
		}
	}
	return err
}

func (r *Reader) pass() {
	for _, c := range r.cursors {
		for c.isAt(r.key) {
			c.next()
		}
	}
}

// settle finds the least key that has not expired. There are too few cursors for a heap to pay.
func (r *Reader) settle() error {
	for ; ; r.pass() {
		var least *cursor
		for _, c := range r.cursors {
			if c.err != nil {
				r.ok = false
				return r.tree.files.Error(c.run.File, c.err)
			}
			if !c.ended && (least == nil || r.tree.compare(c.key, least.key) < 0) {
				least = c
			}
		}
		if r.ok = least != nil; !r.ok {
			return nil
		}
		r.key = append(r.key[:0], least.key...)
		if least.stamp > least.run.Expired {
			return nil
		}
	}
}
