package follow

import (
	"io"
	"os"
	"time"
)

// MarkAt returns the mark of an offset in a plain file.
func MarkAt(file *os.File, offset int64) (Mark, error) {
	return (&content{ReaderAt: file, name: file.Name()}).markAt(offset)
}

// Sequels calls visit with what follows a mark, made at a given time, in each file that may be the one
// it was made in: first the rotated copies of path, and then the file itself.
func Sequels(path string, mark Mark, made time.Time, visit func(rest io.Reader, isLive bool) error) error {
	path = targetOf(path)
	f := &family{tally: tally{reader: New(nil, Position{}, Options{})}, target: path}
	live, err := statFile(path)
	if err != nil {
		return err
	}
	files, err := f.statCopies(live, time.Now())
	if err != nil {
		return err
	}
	for _, candidate := range (&survey{live: live, copies: files}).all() {
		cursor := Cursor{Mark: mark}
		if candidate != live && candidate.stamp.settledAt().Before(made) {
			cursor.Role = roleCopy // nothing was added to it after that time, so it must end at the mark
		}
		fits, err := candidate.fits(&cursor)
		if fits {
			err = visit(io.NewSectionReader(candidate, mark.Offset, candidate.size-mark.Offset), candidate == live)
		}
		if candidate.close(); err != nil {
			return err
		}
	}
	return nil
}
