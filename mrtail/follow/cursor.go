package follow

import "mrtools/internal/sealed"

// Cursor is the place in one file. Its role is its state:
//
//	live     The file has the source's name, or had it when the name was last seen.
//	renamed  The same, but it was another source's live file before.
//	rotated  The file has had the name. What is unread in it, or is added to it, is read.
//	copy     The file repeats the start of the live file, as it does before copytruncate truncates. It is not read.
//	skipped  The file is old, repeats another, or was given up. It is never read.
//
// A file with no cursor gets one (place.go):
//
//	it has the name                                            → live
//	it repeats the live file                                   → copy
//	it repeats another copy, or is older than the known ones   → skipped
//	any other copy                                             → rotated, at its start
//
// A cursor whose file is found (match.go, search.go) changes thus:
//
//	live     among the copies, or only by the open descriptor  → rotated
//	live     as the live file of another source                → renamed, in that source
//	rotated  with the name again, as when a link moves         → live
//	copy     once the live file has been truncated             → rotated, if all of it was read there
//	copy     otherwise                                         → dropped, and the file judged afresh
//	rotated  damaged, under SkipGap                            → skipped
//
// One whose file is not found (gaps.go):
//
//	any      with whole lines unread                           → a gap
//	live     while no other file has taken its place           → kept, since the file may come back (gone.go)
//	live     after another has, unless it is Superseded        → a gap: lines may have been added before it went
//	others                                                     → dropped
//
// A gap stops the source, at every poll, until SkipGap drops the cursor.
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

func (c *Cursor) wasCompressed() bool { return c.Compressed || isNamedCompressed(string(c.Path)) }
