package follow

import (
	"errors"
	"fmt"
	"io/fs"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/source"
)

// gap reports lines that are, or may be, lost. It is an error unless the user chose to go on.
func (r *Reader) gap(remedy, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if !r.SkipGap {
		return hint.With(err, remedy+"to go on without them, add --skip-gap")
	}
	r.Warn(err)
	return nil
}

// isUnreadable reports whether an error in reading a file is one that SkipGap lets go of.
func isUnreadable(err error) bool {
	_, damaged := errors.AsType[*source.DamageError](err)
	return (damaged || errors.Is(err, fs.ErrPermission)) && !errors.As(err, new(sinkError))
}

// unreadable is the gap of a file that may have unread lines.
func (r *Reader) unreadable(cause error) error {
	remedy := hint.Of(cause)
	if remedy == "" {
		remedy = "mend the file"
	}
	return r.gap(remedy+", as it may hold unread lines; ", "%w", cause)
}

const oldDirRemedy = "if the file was moved, name its directory with --old-dir; "

// reportGaps fails at the first decision that stops the source.
func (f *family) reportGaps(decisions []decision) error {
	for _, d := range decisions {
		if d.action == stop {
			if err := f.reportGap(d); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *family) reportGap(d decision) error {
	r, c := f.reader, d.cursor
	switch d.reason {
	case unreadable:
		return r.unreadable(d.file.fault())
	case mayBeCopy:
		const remedy = "if it is, give it as a source too; if it is another log, name it with --exclude; "
		return r.gap(remedy, "%s: may be a rotated copy of %s, with unread lines", f.shown(d.file.path), f.Name)
	case emptied:
		if d.file.stamp.age().Abs() < writeTime {
			return probeOf(d.file).changed()
		}
		return r.gap(oldDirRemedy, "%s: was written to and emptied again, with no copy of any lines that it had", f.Name)
	case goneUnread:
		return r.gap(oldDirRemedy, "%s: unread data has gone: the lines after byte %d of %s", f.Name, c.Offset, f.shown(string(c.Path)))
	case truncated:
		name := string(f.Name)
		if !c.Role.isLive() {
			name = f.shown(string(c.Path))
		}
		return r.gap(oldDirRemedy, "%s: truncated, with no copy of any lines that followed byte %d", name, c.Offset)
	case onlyBackup:
		return r.gap(oldDirRemedy, "%s: the file that was read up to byte %d has gone, with any lines that its copy %s lacks",
			f.Name, c.Offset, f.shown(d.file.path))
	}
	return r.gap(oldDirRemedy, "%s: the file that was read up to byte %d has gone, with any unread lines after that", f.Name, c.Offset)
}

// writeTime is how long a write may take from setting a file's time to setting its size.
const writeTime = time.Second / 2

// warnOfDoubt reports what may have cost lines, though it is more likely to be harmless.
func (f *family) warnOfDoubt(d decision) {
	var cause string
	switch {
	case d.reason == touched:
		cause = "was touched, or written to and emptied again"
	case d.reason == history && f.placed && !f.learned && d.file.changed > f.Since && probeOf(d.file).cursor.Offset > 0:
		cause = "is not read: it was last written before " + string(f.Name) + " was first followed"
	case d.reason == forgotten:
		cause = "is not read: it is as old as copies that were read, and have gone"
	case d.reason == packedAway:
		cause = "cannot be read, and is taken for a copy that has been"
	default:
		return
	}
	if f.reader.sink != nil {
		f.reader.Warn(fmt.Errorf("%s: %s", f.shown(d.file.path), cause))
	}
}
