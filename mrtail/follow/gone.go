package follow

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/sealed"
)

// forgetAfter is how long the cursors of files that have gone are kept, in case they come back.
const forgetAfter = 7 * 24 * time.Hour

// goneCursors remembers what has been read in files that have gone. A spool directory may lose thousands in a
// minute, so each is packed into ten little-endian words of 8 bytes:
//
//	the XXH64 of its source's path, the second at which it went, its flags,
//	the mark's offset, head and tail, and the file's inode, size, time and birth.
type goneCursors struct {
	packed   []byte
	bySource map[uint64][]goneCursor // nil until it is needed
	changed  bool                    // since it was last packed
}

type goneCursor [10]uint64

const goneCursorSize = len(goneCursor{}) * 8

// The flags: the index of its role in goneRoles, and these.
const (
	goneCompressed = 8 << iota
	goneSuperseded
)

var goneRoles = []role{roleRotated, roleLive, roleRenamed, roleSkipped}

func packCursor(source *Source, c Cursor, at time.Time) goneCursor {
	flags := uint64(slices.Index(goneRoles, c.Role))
	if c.Role == roleCopy {
		flags = uint64(slices.Index(goneRoles, roleSkipped))
	}
	if c.wasCompressed() {
		flags |= goneCompressed
	}
	if c.Superseded {
		flags |= goneSuperseded
	}
	return goneCursor{
		keyOf(string(source.Path)), uint64(at.Unix()), flags, uint64(c.Offset), c.Head, c.Tail,
		c.Stamp.Inode, uint64(c.Stamp.Size), uint64(c.Stamp.Modified), uint64(c.Birth),
	}
}

func (g goneCursor) unpack() Cursor {
	flags := g[2]
	return Cursor{
		Role: goneRoles[flags%uint64(len(goneRoles))], Compressed: flags&goneCompressed != 0, Superseded: flags&goneSuperseded != 0,
		Mark:  Mark{Offset: int64(g[3]), Head: g[4], Tail: g[5]},
		Stamp: Stamp{Inode: g[6], Size: int64(g[7]), Modified: int64(g[8])}, Birth: int64(g[9]),
	}
}

func (g goneCursor) hasExpired() bool { return time.Since(time.Unix(int64(g[1]), 0)) > forgetAfter }

func (g goneCursor) appendTo(packed []byte) []byte {
	for _, word := range g {
		packed = binary.LittleEndian.AppendUint64(packed, word)
	}
	return packed
}

func keyOf(path string) uint64 { return xxhash.Sum64String(path) }

func (g *goneCursors) load() map[uint64][]goneCursor {
	if g.bySource != nil {
		return g.bySource
	}
	g.bySource = map[uint64][]goneCursor{}
	for rest := g.packed; len(rest) >= goneCursorSize; rest = rest[goneCursorSize:] {
		var c goneCursor
		for i := range c {
			c[i] = binary.LittleEndian.Uint64(rest[8*i:])
		}
		if !c.hasExpired() {
			g.bySource[c[0]] = append(g.bySource[c[0]], c)
		}
	}
	return g.bySource
}

// expire takes effect at the next change, so that it causes no commit.
func (g *goneCursors) expire() {
	for key, cursors := range g.bySource {
		g.set(key, slices.DeleteFunc(cursors, goneCursor.hasExpired))
	}
}

func (g *goneCursors) set(key uint64, cursors []goneCursor) {
	g.load()[key] = cursors
	if len(cursors) == 0 {
		delete(g.bySource, key)
	}
}

func (g *goneCursors) pack() []byte {
	if g.changed {
		g.packed, g.changed = make([]byte, 0, len(g.bySource)*goneCursorSize), false
		for _, cursors := range g.bySource {
			for _, c := range cursors {
				g.packed = c.appendTo(g.packed)
			}
		}
	}
	return g.packed
}

// add remembers one lost file of a source that goes on. If it comes back, it is a copy.
func (g *goneCursors) add(s *Source, c Cursor) {
	if c.Role.isLive() {
		c.Role = roleRotated
	}
	if c.Offset > 0 {
		g.addAsItIs(s, c)
	}
}

// addSource remembers a source that has left the position.
func (g *goneCursors) addSource(s *Source) {
	if !isRetirable(s) {
		return
	}
	for _, c := range s.Cursors {
		g.addAsItIs(s, c)
		// Its patterns go with it, so a copy that comes back may be taken for a source of its own.
		if len(s.Patterns) > 0 && c.Path != s.Path {
			for _, path := range slices.Compact([]string{string(c.Path), plainName(string(c.Path))}) {
				g.add(&Source{Path: sealed.Text(path)}, c)
			}
		}
	}
}

func (g *goneCursors) addAsItIs(s *Source, c Cursor) {
	packed := packCursor(s, c, time.Now())
	g.set(packed[0], append(g.load()[packed[0]], packed))
	g.changed = true
}

// of returns the cursors of the lost files of a source that goes on.
func (g *goneCursors) of(s *Source) (cursors []Cursor) {
	for _, packed := range g.load()[keyOf(string(s.Path))] {
		if c := packed.unpack(); !c.Role.isLive() {
			c.remembered = true
			cursors = append(cursors, c)
		}
	}
	return cursors
}

// remove is for a file that has come back.
func (g *goneCursors) remove(s *Source, c Cursor) {
	key := keyOf(string(s.Path))
	c.remembered = false
	g.set(key, slices.DeleteFunc(g.load()[key], func(packed goneCursor) bool { return packed.unpack() == c }))
	g.changed = true
}

func (g *goneCursors) has(path string) bool { return g.load()[keyOf(path)] != nil }

// recall returns a source that has gone, with its live file's cursor, or nil. Its other cursors stay in the memory.
func (g *goneCursors) recall(path string) *Source {
	if !g.has(path) {
		return nil
	}
	s := &Source{}
	g.set(keyOf(path), slices.DeleteFunc(g.bySource[keyOf(path)], func(packed goneCursor) bool {
		c := packed.unpack()
		if c.Role.isLive() {
			c.Path = sealed.Text(path)
			s.Cursors = []Cursor{c}
		}
		return c.Role.isLive()
	}))
	g.changed = true
	return s
}
