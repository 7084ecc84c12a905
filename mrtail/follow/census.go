package follow

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// The bounds of a search below a directory. Copies are kept as deep as 2024/01/31.
const (
	searchDepth       = 3
	searchDirectories = 256
)

// tree returns a directory and those below it, nearest first. Those that cannot be read are left out.
func (r *Reader) tree(root string, depth int) (dirs []*directory) {
	level := []string{root}
	for ; depth >= 0; depth-- {
		var below []string
		for _, path := range level {
			d, err := r.listUnwatched(path, r.pollStart)
			if err != nil {
				continue
			}
			dirs = append(dirs, d)
			// Of many dated directories, the last ones are of interest.
			for _, name := range slices.Backward(d.subdirs) {
				if depth == 0 || len(dirs)+len(level)+len(below) >= searchDirectories {
					break
				}
				if name[0] != '.' {
					below = append(below, filepath.Join(path, name))
				}
			}
		}
		level = below
	}
	return dirs
}

// census is the state of all the regular files in a directory. One poll takes it once, however many files have gone.
type census struct {
	takenAt time.Time
	byInode map[uint64][]*file
	recent  []*file // those that were written last
}

func (d *directory) takeCensus(asOf time.Time) *census {
	const mostRecent = 256
	if d.census != nil && d.census.takenAt.After(asOf) {
		return d.census
	}
	c := &census{takenAt: time.Now(), byInode: map[uint64][]*file{}}
	for _, name := range d.names {
		path := filepath.Join(d.path, name)
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			found := newFile(path, info)
			c.byInode[found.stamp.Inode] = append(c.byInode[found.stamp.Inode], found)
			c.recent = append(c.recent, found)
		}
	}
	slices.SortFunc(c.recent, func(a, b *file) int { return cmp.Compare(b.stamp.Modified, a.stamp.Modified) })
	c.recent, d.census = c.recent[:min(len(c.recent), mostRecent)], c
	return c
}
