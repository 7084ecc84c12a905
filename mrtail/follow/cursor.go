package follow

import "mrtools/internal/sealed"

// Cursor is the place in one file. Its role says what the file was at the last scan:
//
//	live     It had the source's name.
//	renamed  The same, but it was another source's live file before.
//	rotated  A copy. What is unread in it, or is added to it, is read.
//	copy     It repeats the start of the live file, as it does before copytruncate truncates. It is not read.
//	skipped  It repeats another file, or is a large compressed one from before the first run. It is not read.
type Cursor struct {
	Mark
	Role       role       `json:"role"`
	Lines      int64      `json:"lines,omitempty"`  // before the offset; 0 also if they were not counted
	Pass       int64      `json:"pass,omitempty"`   // lines still to be passed over, for -n +N
	Unread     bool       `json:"unread,omitempty"` // there were bytes beyond the offset
	Ahead      Mark       `json:"ahead,omitzero"`   // in those bytes, if the offset is 0 and so tells nothing, or after Unfinished
	Unfinished Unfinished `json:"unfinished,omitzero"`
	Superseded bool       `json:"superseded,omitempty"` // the writer has moved on to the next name of a ring (ring.go)

	// The rest is only a help in finding the file again: its content decides.
	Path       sealed.Text `json:"path,omitempty"`
	Birth      int64       `json:"birth,omitempty"`
	Stamp      Stamp       `json:"stamp,omitzero"`
	Compressed bool        `json:"compressed,omitempty"`
	Changed    int64       `json:"changed,omitempty"` // when a copy's inode last changed; 0 if it may yet in that same tick

	remembered bool // its file has gone, and it is from the memory of those (gone.go)
}

// Unfinished is a last line with no LF, if that is all that is unread. It is kept in case its file is deleted.
type Unfinished struct {
	Text   sealed.Text `json:"text"`
	Header sealed.Text `json:"header,omitempty"`
}

// longestUnfinished bounds what one file adds to a commit.
const longestUnfinished = 16 << 10

type role string

const (
	roleLive    role = "live"
	roleRenamed role = "renamed"
	roleRotated role = "rotated"
	roleCopy    role = "copy"
	roleSkipped role = "skipped"
)

func (r role) isLive() bool { return r == roleLive || r == roleRenamed }

func (r role) isRead() bool { return r != roleCopy && r != roleSkipped }

// evidence returns the mark by which the cursor's file is known.
func (c *Cursor) evidence() Mark {
	if c.Offset == 0 {
		return c.Ahead
	}
	return c.Mark
}

// isBlank reports whether no content of the file has been seen, so that any file would hold its mark.
func (c *Cursor) isBlank() bool { return c.evidence().Offset == 0 }

// mayHaveMore reports whether lines are, or may be, lost if the cursor's file is not found.
func (c *Cursor) mayHaveMore() bool { return c.Role.isLive() || c.Unread }

// isIn reports whether the cursor was made in a given file, as far as the system tells.
func (c *Cursor) isIn(inode uint64, birth int64) bool {
	return inode == c.Stamp.Inode && (birth == c.Birth || birth == 0 || c.Birth == 0)
}

// marksOnlyTheStart reports whether the file was passed over without being unpacked to its end.
func (c *Cursor) marksOnlyTheStart() bool { return c.Offset == uniqueLength && c.wasCompressed() }

func (c *Cursor) wasCompressed() bool { return c.Compressed || isNamedCompressed(string(c.Path)) }
