package follow

import (
	"path/filepath"
	"slices"
	"time"
)

// trace returns the files outside the family's names that may be a cursor's: the one that is held open,
// the one where it last was, and, if lines may be lost, any in that directory that has its inode.
func (m *matching) trace(c *Cursor) (files []*file, err error) {
	if m.held != nil && m.held.is(c) && !m.has(m.held) {
		return []*file{m.held}, nil
	}
	last := string(c.Path)
	var paths []string
	if !slices.Contains(m.listed, last) {
		for _, ending := range append([]string{""}, readableEndings...) {
			paths = append(paths, last+ending)
		}
	}
	named := len(paths)
	if (c.Role.isLive() || c.Unread) && m.Missing.IsZero() {
		if paths, err = m.appendNamesOf(paths, filepath.Dir(last), c.Stamp.Inode); err != nil {
			return nil, err
		}
	}
	for i, path := range paths {
		found, err := statFile(path)
		if err != nil {
			return nil, err
		}
		// Any file holds the mark of offset 0, so that needs the inode.
		if found != nil && (i >= named || c.evidence().Offset > 0 || found.stamp.Inode == c.Stamp.Inode) && !m.has(found) {
			found.needsIdentity = i >= named || c.evidence().Offset == 0
			files = append(files, found)
		}
	}
	return files, nil
}

func (m *matching) appendNamesOf(paths []string, dir string, inode uint64) ([]string, error) {
	d, err := m.reader.list(dir, time.Now())
	if err != nil {
		return nil, err
	}
	if name, found := d.inodes(dir)[inode]; found {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths, nil
}

// fitsStray leaves the cursor to a live file that is a copy of the stray, perhaps with more lines.
func (m *matching) fitsStray(stray *file, c *Cursor) (fits bool, err error) {
	if fits, err = stray.fits(c); stray.needsIdentity {
		fits = fits && stray.is(c)
	}
	if fits && c.Role.isLive() && m.live != nil && isUnclaimed(m.live) {
		var end Mark
		var replaced bool
		end, replaced, err = m.prefixOfLive(stray)
		fits = err == nil && (!replaced || end.Offset == 0)
	}
	if fits {
		m.strays = append(m.strays, stray)
	} else if stray != m.held {
		stray.close()
	}
	return fits, err
}

// adopt takes over the cursor of a live file that was read under another source's name.
func (f *family) adopt(live *file) error {
	if live == nil || slices.ContainsFunc(f.Cursors, func(c Cursor) bool { return live.is(&c) }) {
		return nil
	}
	owner := f.reader.byInode[live.stamp.Inode]
	if owner == nil || owner == f.Source {
		return nil
	}
	at := slices.IndexFunc(owner.Cursors, func(c Cursor) bool { return live.is(&c) })
	if at < 0 {
		return nil
	}
	if there, _ := statFile(string(owner.Path)); there != nil && there.stamp.Inode == live.stamp.Inode && f.reader.active[string(owner.Path)] != nil {
		return nil // the two names are links to one file
	}
	c := owner.Cursors[at]
	if holds, err := live.holds(c.evidence()); !holds {
		return err
	}
	c.Role = roleRenamed
	owner.Cursors, f.Cursors = slices.Delete(owner.Cursors, at, at+1), append(f.Cursors, c)
	return nil
}
