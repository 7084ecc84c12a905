package follow

import (
	"io"
	"io/fs"
	"os"
	"time"

	"mrtools/internal/sealed"
)

// InodeOf returns a file's inode number.
func InodeOf(info fs.FileInfo) uint64 { return stampOf(info).Inode }

// MarkAt returns the mark of an offset in a plain file.
func MarkAt(file *os.File, offset int64) (Mark, error) {
	return (&content{ReaderAt: file, name: file.Name()}).markAt(offset)
}

// EachAfterMark calls visit with what follows a mark, made at a given time, in each file that may be the one
// it was made in: first the rotated copies of path, and then the file itself.
func EachAfterMark(path string, mark Mark, made time.Time, visit func(rest io.Reader, isLive bool) error) (err error) {
	f := &family{tracked: tracked{Source: &Source{Name: sealed.Text(path), Path: sealed.Text(path)}, reader: New(nil, Position{}, Options{})}, target: targetOf(path)}
	s := &survey{}
	if s.live, err = statFile(f.target); err != nil {
		return err
	}
	if s.copies, err = f.statCopies(s.live, time.Now()); err != nil {
		return err
	}
	for _, candidate := range s.all() {
		fits, err := candidate.hasMark(mark)
		isOlder := candidate != s.live && candidate.stamp.settledAt().Before(made)
		if fits && isOlder { // nothing was added to it after that time, so it must end at the mark
			var length int64
			length, err = candidate.length(mark.Offset + 1)
			fits = length == mark.Offset
		}
		if fits {
			err = visit(io.NewSectionReader(candidate, mark.Offset, candidate.size-mark.Offset), candidate == s.live)
		} else if isFileFault(err) && (isOlder || hasUnreadableEnding(candidate.path)) {
			err = nil
		}
		candidate.close()
		if err != nil {
			return err
		}
	}
	return nil
}
