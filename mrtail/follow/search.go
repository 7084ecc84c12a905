package follow

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// stray is a file that may be one of a family's, though no known pattern has its name.
type stray struct {
	*file
	live string // the path of the live file that it may be a copy of
}

// search collects strays. Names and times only bound where it looks; reconcile says what they are.
type search struct {
	*family
	survey *survey
	found  []stray
}

// findStrays looks only as far as the changes since the last scan call for.
func (f *family) findStrays(s *survey) []stray {
	x := &search{family: f, survey: s}
	if f.offered != nil {
		for _, path := range f.offered.spellings() {
			x.addPath(path, f.target)
		}
	}
	if !f.placed && (f.replay || !f.first) {
		x.addKin(x.places(f.target, 0), f.target, 0)
	}
	if f.isBack {
		x.addKin(x.places(f.target, searchDepth), f.target, 0)
	}
	listed := make(map[uint64]*file, len(s.copies))
	for _, copied := range s.copies {
		listed[copied.stamp.Inode] = copied
	}
	for i := range f.Cursors {
		c := &f.Cursors[i]
		switch own := listed[c.Stamp.Inode]; {
		case own != nil && (own.stamp == c.Stamp || own.is(c) && !own.compressed):
			if c.Role.isLive() {
				x.addExtensions(c.Stamp.Modified)
			}
		case s.live != nil && s.live.is(c):
			x.besideLive(c)
		default:
			x.forLost(c)
		}
	}
	return x.found
}

// addExtensions adds the files that have been written since a given time, and whose names begin with the live file's
// or look like a copy's.
func (x *search) addExtensions(since int64) {
	d, err := x.reader.listUnwatched(filepath.Dir(x.target), x.reader.pollStart)
	if err != nil {
		return
	}
	base := filepath.Base(x.target)
	odd := slices.DeleteFunc(slices.Clone(x.survey.copies), func(copied *file) bool { return copied.usual })
	prefix := base
	if len(odd) > 0 {
		prefix = stemOf(base)
	}
	for _, name := range d.startingWith(prefix) {
		if extendsName(name, base) || slices.ContainsFunc(odd, func(copied *file) bool { return looksLike(name, copied.path, base) }) {
			x.addIfNew(d, name, x.target, since)
		}
	}
}

// looksLike reports whether a name differs from a copy's as one random string does from another: app-Zp3w.log from
// app-x7Kq.log. It is only for a copy whose name has no serial that would show the others.
func looksLike(name, copyPath, live string) bool {
	name, other := plainName(name), plainName(filepath.Base(copyPath))
	return len(name) == len(other) && filepath.Ext(name) == filepath.Ext(other) && strings.HasPrefix(name, stemOf(live)) &&
		strings.HasPrefix(other, stemOf(live)) && name != live && !parseName(other, numbersOf(live)).isKin(live)
}

func (x *search) addIfNew(d *directory, name, live string, since int64) {
	if !x.isFree(d, name, live) {
		return
	}
	if f, _ := statFile(filepath.Join(d.path, name)); f != nil && compareTimes(f.stamp.Modified, since) >= 0 && !x.isSourceInPlace(f) {
		x.add(f, live)
	}
}

// besideLive looks for a copy of a live file that may have been truncated, or may be about to be.
func (x *search) besideLive(c *Cursor) {
	live := x.survey.live
	if live.stamp == c.Stamp {
		return
	}
	if holds, _ := live.holds(c.evidence()); !holds {
		x.forLost(c)
		return
	}
	depth, since := 0, c.Stamp.Modified-int64(copyTime)
	if c.isBlank() || live.stamp.Size == c.Stamp.Size || time.Since(x.searched) > time.Second {
		depth, x.searched = searchDepth, time.Now()
	}
	x.addKin(x.places(x.target, depth), x.target, since)
}

// forLost looks for a file that is no longer where its cursor left it.
func (x *search) forLost(c *Cursor) {
	r := x.reader
	last := string(c.Path)
	live := x.target
	since := c.Stamp.Modified
	if c.Role == roleLive && last != "" {
		live = last
	}
	if d, err := r.listUnwatched(filepath.Dir(last), r.pollStart); err == nil && r.active[last] == nil {
		for _, name := range d.startingWith(plainName(filepath.Base(last))) {
			if plainName(name) == plainName(filepath.Base(last)) && x.isFree(d, name, last) {
				x.addPath(filepath.Join(d.path, name), x.target)
			}
		}
	}
	if !c.mayHaveMore() && (c.isBlank() || c.wasCompressed()) {
		return
	}
	dirs := x.places(last, searchDepth)
	x.addKin(dirs, live, since)
	if !c.mayHaveMore() {
		return
	}
	if newcomer := r.newcomers[c.Stamp.Inode]; newcomer != nil && r.isActive(newcomer) {
		x.addPath(string(newcomer.Path), live)
	}
	for _, d := range dirs {
		if hasNoNewFile := compareTimes(d.stamp.Modified, since) < 0; hasNoNewFile && d.path != filepath.Dir(last) {
			continue
		}
		census := d.takeCensus(r.pollStart)
		for _, f := range census.byInode[c.Stamp.Inode] {
			x.add(f, live)
		}
		for _, f := range census.recent {
			if f.compressed && compareTimes(f.stamp.Modified, since) >= 0 && x.isFree(d, filepath.Base(f.path), live) && !x.isSourceInPlace(f) {
				x.add(f, live)
			}
		}
	}
	x.addExtensions(since)
}

// places returns the directories to search.
func (x *search) places(last string, depth int) (dirs []*directory) {
	roots := x.homes()
	if !slices.Contains(roots, filepath.Dir(last)) {
		roots = append(roots, filepath.Dir(last))
	}
	for _, root := range roots {
		for _, d := range x.reader.tree(root, depth) {
			if !slices.Contains(dirs, d) {
				dirs = append(dirs, d)
			}
		}
	}
	return dirs
}

// addKin adds the files whose names are the live file's but for a serial, and that have been written since a given time.
func (x *search) addKin(dirs []*directory, live string, since int64) {
	base := filepath.Base(live)
	own := numbersOf(base)
	for _, d := range dirs {
		for _, name := range slices.Concat(d.startingWith(stemOf(base)), d.startingWith("@4")) {
			if name != base && parseName(name, own).isKin(base) {
				x.addIfNew(d, name, live, since)
			}
		}
	}
}

// isFree reports whether a name is neither a known copy, nor still being compressed, nor more like another log's.
func (x *search) isFree(d *directory, name, live string) bool {
	r, path := x.reader, filepath.Join(d.path, plainName(name))
	isOtherLog := func(base string) bool {
		other := filepath.Join(d.path, base)
		return other != live && other != path && (d.has(base) || r.stored[other] != nil)
	}
	isCloserLog := func(base string) bool {
		return len(base) > len(filepath.Base(live)) && strings.HasPrefix(base, stemOf(filepath.Base(live))) && isOtherLog(base)
	}
	if owner := r.owners[path]; owner != nil && string(owner.Path) != path || d.isBeingCompressed(name) {
		return false
	}
	return !slices.ContainsFunc(d.basesOf(name), isOtherLog) && !slices.ContainsFunc(possibleBases(name), isCloserLog)
}

// isSourceInPlace reports whether a file is one that another source has already read.
func (x *search) isSourceInPlace(f *file) bool {
	s := cmp.Or(x.reader.stored[f.path], x.reader.stored[plainName(f.path)])
	if s == nil || s == x.Source {
		return false
	} else if slices.ContainsFunc(s.Cursors, func(c Cursor) bool { return c.Stamp == f.stamp }) {
		return true
	}
	c := lastLive(s.Cursors)
	if c == nil {
		return false
	}
	defer f.close()
	holds, _ := f.hasMark(c.evidence())
	return holds && f.is(c) && f.stamp.Size != c.Stamp.Size
}

func (x *search) addPath(path, live string) {
	if f, _ := statFile(path); f != nil {
		x.add(f, live)
	}
}

func (x *search) add(f *file, live string) {
	r := x.reader
	isFound := slices.ContainsFunc(x.found, func(s stray) bool { return s.path == f.path })
	isListed := r.owners[plainName(f.path)] == x.family
	if !isFound && !isListed && f.path != x.target && !x.survey.has(f) && !r.isOutput(f) && !r.Excludes(f.path) {
		x.found = append(x.found, stray{f, live})
	}
}

// extendsName reports whether a name is the live file's with an ending: app.log.bak or app.log2, but not 10 for 1.
func extendsName(name, live string) bool {
	ending, found := strings.CutPrefix(name, live)
	if !found || ending == "" {
		return false
	}
	return !isAlphanumeric(ending[0]) || isDigit(ending[0]) != isDigit(live[len(live)-1])
}

// kinship judges the name of a stray that has been opened.
func (s stray) kinship() kinship {
	name, base := filepath.Base(s.path), filepath.Base(s.live)
	parsed := parseName(name, numbersOf(base))
	switch {
	case !parsed.isKin(base):
		if extendsName(name, base) || s.compressed && strings.Contains(name, stemOf(base)) {
			return possibleKin
		}
		return noKin
	case hasWorkerNumber(name, base):
		return unlikelyKin
	case s.compressed, slices.Contains(usualBases(name), base):
		return certainKin
	case isChronological(parsed.serial) && (extendsName(name, base) || name[0] == '@'):
		return certainKin
	}
	return possibleKin
}

// hasWorkerNumber reports whether a name has a short number joined to the live file's stem, as app2.log.1 has.
func hasWorkerNumber(name, live string) bool {
	rest, _ := strings.CutPrefix(name, stemOf(live))
	digits := len(rest) - len(strings.TrimLeft(rest, "0123456789"))
	return rest != name && digits > 0 && digits < len("2026")
}

// isNamedAsRotated reports whether a file that has been renamed has a copy's name, and not another log's.
func (s stray) isNamedAsRotated() bool {
	name, base := filepath.Base(s.path), filepath.Base(s.live)
	parsed := parseName(name, numbersOf(base))
	return parsed.isKin(base) || extendsName(name, base)
}
