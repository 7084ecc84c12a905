package follow

import (
	"io/fs"
	"syscall"
	"time"

	"mrtools/internal/sealed"
)

// Position is how far every source has been read. Users store it, so its JSON cannot change.
type Position struct {
	Operands []Operand `json:"operands,omitempty"`
	Sources  []*Source `json:"sources,omitempty"`
}

// Operand is a file, glob or log that some run was given.
type Operand struct {
	Text  sealed.Text `json:"text"`
	Since time.Time   `json:"since"`
}

// Source is a file with its rotated copies, or a partition of a log.
type Source struct {
	Name    sealed.Text `json:"name"`             // as the user gave it
	Path    sealed.Text `json:"path"`             // absolute
	Log     string      `json:"log,omitempty"`    // for a partition, its log's ID and its number
	Missing time.Time   `json:"missing,omitzero"` // since when none of its files has been found
	Cursors []Cursor    `json:"cursors"`          // one for each file, oldest first
}

// Cursor is the place in one file.
type Cursor struct {
	Mark
	Role   role  `json:"role"`
	Pass   int64 `json:"pass,omitempty"`   // lines still to be passed over, for -n +N
	Unread bool  `json:"unread,omitempty"` // there were bytes beyond the offset
	Ahead  Mark  `json:"ahead,omitzero"`   // in those bytes, if the offset is 0 and so tells nothing

	// The rest is only a help in finding the file again: its content decides.
	Path  sealed.Text `json:"path,omitempty"`
	Birth int64       `json:"birth,omitempty"`
	Stamp Stamp       `json:"stamp,omitzero"`
}

// evidence returns the mark by which the cursor's file is known.
func (c *Cursor) evidence() Mark {
	if c.Offset == 0 {
		return c.Ahead
	}
	return c.Mark
}

// isWaiting reports whether the cursor's file is a rotated copy with content, none of which has been read.
func (c *Cursor) isWaiting() bool { return c.Role == roleRotated && c.Unread && c.Offset == 0 }

// Mark is an offset in a file's decoded content, with hashes that tell that content from another.
type Mark struct {
	Offset int64  `json:"offset"`
	Head   uint64 `json:"head,omitempty"` // of the first bytes
	Tail   uint64 `json:"tail,omitempty"` // of the bytes before the offset
}

// markWindow is how many bytes each hash of a mark covers, at most.
const markWindow = 1024

// distinctive is an offset at which no two logs are still alike.
const distinctive = 64 * markWindow

type role string

const (
	roleLive    role = "live"    // the file had the source's name
	roleRenamed role = "renamed" // the same, but it was another source's file before
	roleRotated role = "rotated"
	roleCopy    role = "copy"    // a rotated copy of lines that the live file still had
	roleSkipped role = "skipped" // an old compressed copy, which is never read
)

func (r role) isLive() bool { return r == roleLive || r == roleRenamed }

// Stamp changes whenever its file does.
type Stamp struct {
	Inode    uint64 `json:"inode"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"` // in nanoseconds
}

func stampOf(info fs.FileInfo) Stamp {
	stamp := Stamp{Size: info.Size(), Modified: info.ModTime().UnixNano()}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		stamp.Inode = stat.Ino
	}
	return stamp
}

// settledAt returns the time after which a further change is sure to give another stamp.
// File times come from a coarse clock, and some file systems keep only every other second.
func (s Stamp) settledAt() time.Time {
	if s.Modified%int64(time.Second) == 0 {
		return time.Unix(0, s.Modified).Add(2 * time.Second)
	}
	return time.Unix(0, s.Modified).Add(20 * time.Millisecond)
}
