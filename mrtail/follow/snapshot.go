package follow

import (
	"path/filepath"
	"strings"
)

// snapshot is all that reconcile knows of a source's files.
type snapshot struct {
	files  []*entry // held, the copies from the oldest, and live
	live   *entry   // nil if there is none
	held   *entry   // the last live file, if only its descriptor still leads to it
	strays []*entry // files nearby that may be copies, though no known pattern has their names

	isNew      bool // the source has no cursors yet, as no poll has had it
	isFirstRun bool // and the user chose where it starts
	isReplay   bool // and chose the oldest copy
	isBack     bool // the source had gone, and has lost its patterns
	isGlob     bool // its name may go for good
	hasMoved   bool // its directory is another than it was
	titleLines int  // of each file, by -H and --skip

	since, horizon, forgotten int64 // see Source
	scheme                    string
	excludes                  func(path string) bool
}

// entry is one file of a snapshot.
type entry struct {
	listedFile
	text
	stamp      Stamp
	birth      int64 // 0 if the system does not keep it
	changed    int64 // when its inode last did
	compressed bool
	isNamed    bool // an operand matches it

	// Of a stray:
	kinship     kinship
	extendsName bool // its name begins with the whole of the live file's
	isBackup    bool // its name says that it is the live file's backup
	isSource    bool // it is followed in its own right
	isUnread    bool // as such it is new, and is about to be read from its start
}

// kinship is what a stray's name says.
type kinship int

const (
	noKin       kinship = iota
	unlikelyKin         // it is more likely another log's: app2.log
	possibleKin         // it may as well be another log's: app-2.log
	certainKin          // no log is written under it: old/app.log.1, app-2.log.gz
)

// text is a file's decoded content. The answers are worked out when they are first asked for, since most never are,
// and one may mean unpacking the whole file. A file that cannot be read holds no mark.
type text interface {
	holds(Mark) bool
	// end returns the mark of the content's end, or of limit if it is longer.
	end(limit int64) Mark
	// lines counts the LFs before an offset, which is a short one.
	lines(offset int64) int
	// fault returns the error that has kept an answer from being found, if any has.
	fault() error
}

// is reports whether the file is the very one in which the cursor was made, as far as the system tells.
func (f *entry) is(c *Cursor) bool { return c.isIn(f.stamp.Inode, f.birth) }

// hasGivenTime reports whether the file was given the time of another, as by gzip, rsync -t or cp -p. No write can
// come before its birth, nor after the last change of its inode. The second shows a mirror of a host whose clock is ahead.
func (f *entry) hasGivenTime() bool {
	return f.stamp.Modified < f.birth || f.stamp.Modified > f.changed
}

// isRewritten reports whether a cursor's own file has been written to, and yet has not grown.
func (f *entry) isRewritten(c *Cursor) bool {
	return f.stamp.Size == c.Stamp.Size && !f.hasTimeOf(c)
}

func (f *entry) hasTimeOf(c *Cursor) bool {
	return compareTimes(f.stamp.Modified, c.Stamp.Modified) == 0
}

func (f *entry) wasWrittenSince(c *Cursor) bool {
	return compareTimes(f.stamp.Modified, c.Stamp.Modified) >= 0
}

func (f *entry) endsAt(offset int64) bool { return f.end(offset+1).Offset == offset }

// isPrefixOf reports whether another file starts with all that this one has. It looks no further than it must.
func (f *entry) isPrefixOf(other *entry) bool {
	for _, limit := range []int64{markWindow, uniqueLength, unknownSize} {
		if end := f.end(limit); f.fault() != nil || !other.holds(end) {
			return false
		} else if end.Offset < limit {
			break
		}
	}
	return true
}

// isSerial reports whether the file's name is one of a series, unlike app.log.bak or app.log.tmp.
func (l listedFile) isSerial() bool { return l.usual || strings.Contains(l.pattern, wildcard) }

// series is the name that the copies of one scheme have in common, whichever directory they are in.
func (l listedFile) series() string { return filepath.Base(l.pattern) }
