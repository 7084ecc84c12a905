package follow

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"mrtools/internal/store"
)

// directory is a listing that all the sources in one directory share.
type directory struct {
	stamp    Stamp
	settled  bool      // any change since the listing would have changed the stamp
	validAt  time.Time // when it was last known to be right
	listedAt time.Time
	names    map[string]rotation
	copies   map[string][]rotation // by the live file's name, oldest first
	byInode  map[uint64]string     // nil until it is needed
}

// list returns the directory as it was at some time since asOf. One that does not exist is empty.
func (r *Reader) list(path string, asOf time.Time) (*directory, error) {
	d := r.directories[path]
	if d == nil {
		d = &directory{}
		r.directories[path] = d
	}
	if d.validAt.After(asOf) {
		return d, nil
	}
	r.watch(path)
	now := time.Now()
	info, err := os.Stat(path)
	switch {
	case isAbsent(err):
		*d = directory{}
	case err != nil:
		return nil, store.Named(path, err)
	case !d.settled || d.stamp != stampOf(info):
		if err := d.read(path); err != nil {
			return nil, store.Named(path, err)
		}
		d.stamp, d.listedAt = stampOf(info), now
		d.settled = now.After(d.stamp.settledAt())
	}
	d.validAt = now
	return d, nil
}

func (d *directory) read(path string) error {
	dir, err := os.Open(path)
	if errors.Is(err, fs.ErrPermission) { // its files can still be followed; a rotation will show as a gap
		return nil
	} else if err != nil {
		return err
	}
	listed, err := dir.Readdirnames(0)
	if err = errors.Join(err, dir.Close()); err != nil {
		return err
	}
	names := make(map[string]rotation, len(listed))
	for _, name := range listed {
		parsed, known := d.names[name]
		if !known {
			parsed = parseName(name)
		}
		names[name] = parsed
	}
	d.names, d.copies, d.byInode = names, map[string][]rotation{}, nil
	for _, parsed := range names {
		// A compressor removes its input only once its output is whole.
		if _, compressing := names[parsed.plain]; compressing && parsed.plain != parsed.name {
			continue
		}
		for _, base := range parsed.bases() {
			d.copies[base] = append(d.copies[base], parsed)
		}
	}
	for _, copies := range d.copies {
		slices.SortFunc(copies, olderFirst)
	}
	return nil
}

// inodes returns the name of each inode in the directory, which is at path.
func (d *directory) inodes(path string) map[uint64]string {
	if d.byInode == nil {
		d.byInode = map[uint64]string{}
		for name := range d.names {
			if info, err := os.Lstat(filepath.Join(path, name)); err == nil {
				d.byInode[stampOf(info).Inode] = name
			}
		}
	}
	return d.byInode
}
