package follow

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// search looks beyond the known patterns for the files that cursors were made in: in the live file's directory,
// the old directory, and those below them. If it learns a pattern, the scan starts again with all of its files.
func (m *matching) search() error {
	patterns := len(m.Patterns)
	for _, c := range m.cursors {
		if c == m.current && m.inPlace {
			continue
		}
		m.findBesideLast(c)
		switch {
		case len(m.Patterns) > patterns:
		case c.mayHaveMore():
			if handedOver := m.findAnywhere(c); handedOver {
				return errRescan
			}
		case c.Role == roleRotated && !c.isBlank() && !c.wasCompressed():
			m.findCompressed(c)
		}
	}
	switch {
	case len(m.Patterns) > patterns:
	case m.rotated != nil && !m.rotated.is(m.current) && !m.wasRotatedTo(m.rotated.pattern) && !m.current.isBlank():
		m.findOriginal()
	case m.rotated == nil && m.mayHideRotation():
		if err := m.findCopies(); err != nil {
			return err
		}
	}
	if len(m.Patterns) > patterns {
		return errRescan
	}
	return nil
}

// places returns the directories to search. One that has not changed since a given time has no new file.
func (m *matching) places(last string, depth int, since int64) (dirs []*directory) {
	roots := m.homes()
	if !slices.Contains(roots, filepath.Dir(last)) {
		roots = append(roots, filepath.Dir(last))
	}
	for _, root := range roots {
		for _, d := range m.reader.tree(root, depth) {
			if (d.path == root || compareTimes(d.stamp.Modified, since) >= 0) && !slices.Contains(dirs, d) {
				dirs = append(dirs, d)
			}
		}
	}
	return dirs
}

// liveName returns the name that a cursor's file had, or would have had, when it was live.
func (m *matching) liveName(c *Cursor) string {
	if c != nil && c.Role == roleLive && c.Path != "" {
		return string(c.Path)
	}
	return m.target
}

// isUnknown reports whether a file may be the family's, though it is not listed as such.
func (m *matching) isUnknown(d *directory, name, live string) bool {
	r, path := m.reader, filepath.Join(d.path, name)
	isOthers := func(base string) bool { return base != filepath.Base(live) && d.has(base) }
	return path != m.target && r.owners[plainName(path)] == nil && !r.Excludes(path) && !slices.ContainsFunc(d.basesOf(name), isOthers)
}

// unknownKin returns the unlisted files whose names are the live file's but for a serial, and that have been
// written since a given time.
func (m *matching) unknownKin(dirs []*directory, live string, since int64) (kin []*file) {
	base := filepath.Base(live)
	own := numbersOf(base)
	for _, d := range dirs {
		for _, name := range slices.Concat(d.startingWith(stemOf(base)), d.startingWith("@4")) {
			if name == base || !m.isUnknown(d, name, live) || !parseName(name, own).isKin(base) {
				continue
			}
			if f, _ := statFile(filepath.Join(d.path, name)); f != nil && compareTimes(f.stamp.Modified, since) >= 0 && !m.has(f) && !m.reader.isOutput(f) {
				kin = append(kin, f)
			}
		}
	}
	return kin
}

// fitsUnlisted takes any error for a no: a file that cannot be read proves nothing.
func (m *matching) fitsUnlisted(f *file, c *Cursor) bool {
	defer f.close()
	fits, _ := f.fits(c)
	return fits && !m.has(f) && !m.reader.isOutput(f)
}

// findBesideLast finds a file that is where it was, perhaps compressed, but under no known pattern.
func (m *matching) findBesideLast(c *Cursor) {
	last := string(c.Path)
	d, err := m.reader.listUnwatched(filepath.Dir(last), m.reader.pollStart)
	if err != nil || m.hasMoved() {
		return
	}
	for _, name := range d.startingWith(filepath.Base(last)) {
		if (name == filepath.Base(last) || plainName(name) == filepath.Base(last)) && m.isUnknown(d, name, last) && m.reader.active[last] == nil {
			if f, _ := statFile(filepath.Join(d.path, name)); f != nil && m.fitsUnlisted(f, c) && (f.is(c) || !c.isBlank()) {
				m.learn(f.path, m.target)
			}
		}
	}
}

// findCompressed finds a copy that had its name only until it was compressed. A glob would read it again.
func (m *matching) findCompressed(c *Cursor) {
	for _, f := range m.unknownKin(m.places(string(c.Path), searchDepth, c.Stamp.Modified), m.target, c.Stamp.Modified) {
		if m.fitsUnlisted(f, c) && f.compressed {
			m.learn(f.path, m.target)
		}
	}
}

// findAnywhere goes by the inode, then by a like name and the content, and last by the content alone.
func (m *matching) findAnywhere(c *Cursor) (handedOver bool) {
	r, live := m.reader, m.liveName(c)
	since := cmp.Or(c.Stamp.Modified, m.Horizon)
	dirs := m.places(string(c.Path), searchDepth, since)
	if f := m.findByInode(c, dirs); f != nil {
		name, base := filepath.Base(f.path), filepath.Base(live)
		parsed := parseName(name, numbersOf(base))
		receiver, isSource := r.active[f.path].(*family)
		isRotated := parsed.isKin(base) || len(parsed.serial) > 0 && strings.HasPrefix(name, base)
		switch {
		case isSource && (!isRotated || name[0] == '@' && m.live == nil): // a label names no log, so it is not a passing name's to learn
			at := slices.IndexFunc(m.Cursors, func(stored Cursor) bool { return stored == *c })
			receiver.takeOver(m.Source, at)
			return true
		case len(parsed.serial) > 0 || !m.isReplaced(f, c):
			m.learn(f.path, live)
		}
		f.close()
		return false
	}
	patterns := len(m.Patterns)
	for _, f := range m.unknownKin(dirs, live, since) {
		if !m.fitsUnlisted(f, c) || m.predatesSource(f) {
			continue
		}
		// With no content to go by, the name must leave no doubt. With content that other logs share, the file must be new.
		if isSurelyCopy(f, live) || !c.isBlank() && (m.live != nil && f.birth >= since && !m.isSourceInPlace(f) || m.isTelling(f, c)) {
			m.learn(f.path, live)
		}
	}
	for _, d := range dirs {
		for _, f := range d.takeCensus(r.pollStart).recent {
			if len(m.Patterns) == patterns && !c.isBlank() && m.isCopyByContent(d, f, c, live) {
				m.learn(f.path, live)
			}
		}
	}
	return false
}

func (m *matching) findByInode(c *Cursor, dirs []*directory) *file {
	var files []*file
	for _, d := range dirs {
		files = append(files, d.takeCensus(m.reader.pollStart).byInode[c.Stamp.Inode]...)
	}
	if newcomer := m.reader.newcomers[c.Stamp.Inode]; newcomer != nil && m.reader.isActive(newcomer) {
		if f, _ := statFile(string(newcomer.Path)); f != nil {
			files = append(files, f)
		}
	}
	for _, f := range files {
		if m.fitsUnlisted(f, c) && f.is(c) && !m.reader.Excludes(f.path) {
			return f
		}
	}
	return nil
}

// isSourceInPlace reports whether a file is one that another source has already read.
func (m *matching) isSourceInPlace(f *file) bool {
	s := m.reader.stored[f.path]
	if s == nil {
		return false
	}
	c := lastLive(s.Cursors)
	return c != nil && f.is(c) && m.fitsUnlisted(f, c) && !isRewritten(f, c)
}

// isSurelyCopy reports whether the name of an open file, which is kin, cannot be that of another log that is being written.
func isSurelyCopy(f *file, live string) bool {
	name, base := filepath.Base(f.path), filepath.Base(live)
	serial := parseName(name, numbersOf(base)).serial
	return f.compressed || slices.Contains(usualBases(name), base) || isChronological(serial) && (strings.HasPrefix(name, base) || name[0] == '@')
}

// isTelling reports whether a file that holds a cursor's mark shares more with it than other logs would.
func (m *matching) isTelling(f *file, c *Cursor) bool {
	options, length := m.reader.Input, c.evidence().Offset
	title := options.Skip
	if options.Header {
		title++
	}
	pastTitle := length > uniqueLength || bytes.Count(f.head[:min(length, markWindow)], []byte{'\n'}) > title || title == 0
	// A deleted file is no gap, so nothing speaks for a guess, and each of many short logs may say the same.
	return pastTitle && !m.isCommon(c) && (m.live != nil || length > markWindow || compareTimes(f.stamp.Modified, c.Stamp.Modified) == 0)
}

// isCopyByContent judges a file whose name is no evidence. The output of an earlier run holds the mark too.
func (m *matching) isCopyByContent(d *directory, f *file, c *Cursor, live string) bool {
	name, base := filepath.Base(f.path), filepath.Base(live)
	extendsName := name != base && strings.HasPrefix(name, base)
	if !extendsName && !f.compressed || compareTimes(f.stamp.Modified, c.Stamp.Modified) < 0 {
		return false
	}
	if !m.fitsUnlisted(f, c) || !m.isUnknown(d, name, live) || !m.isTelling(f, c) || m.isSourceInPlace(f) {
		return false
	}
	if strings.Contains(name, stemOf(base)) || f.isBackdated() {
		return true
	}
	defer f.close()
	if f.open() != nil {
		return false
	}
	ends, err := f.endsAt(c.Offset)
	return err == nil && !ends
}
