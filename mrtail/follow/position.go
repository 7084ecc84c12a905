package follow

import (
	"io/fs"
	"syscall"
	"time"

	"mrtools/internal/sealed"
)

// Position is how far every source has been read. Users store it, so its JSON may only gain optional fields.
type Position struct {
	Since    time.Time     `json:"since,omitzero"`  // of the first run
	Polled   time.Time     `json:"polled,omitzero"` // when the poll that led here began
	Exclude  []sealed.Text `json:"exclude,omitempty"`
	Operands []Operand     `json:"operands,omitempty"`
	Sources  []*Source     `json:"sources,omitempty"`
	Gone     []byte        `json:"gone,omitempty"` // the cursors of files that have gone, packed (gone.go)
}

// Operand is a glob that some run was given. Version 1 also has the other operands.
type Operand struct {
	Text  sealed.Text `json:"text"`
	Since time.Time   `json:"since"`
	Dir   sealed.Text `json:"dir,omitempty"` // the working directory of the latest run
}

// Source is a file with its rotated copies, or a partition of a log.
type Source struct {
	Name    sealed.Text `json:"name"`             // as the user gave it
	Path    sealed.Text `json:"path"`             // absolute
	Log     string      `json:"log,omitempty"`    // for a partition, its log's ID and its number
	Missing time.Time   `json:"missing,omitzero"` // since when none of its files has been found
	Cursors []Cursor    `json:"cursors"`          // one for each file, oldest first

	// Patterns are the names that its files were seen to be rotated to, relative to Path's directory.
	Patterns []sealed.Text `json:"patterns,omitempty"`
	// Scheme is the last element of the pattern that its latest rotation used.
	Scheme sealed.Text `json:"scheme,omitempty"`
	// A copy that turns up later is history if it was last written before one of these times.
	Since   int64 `json:"since,omitempty"`   // by this machine's clock: the source's first poll
	Horizon int64 `json:"horizon,omitempty"` // by the files' own clock: the last write that the first poll saw
	// Forgotten is the last write to any of its files that has gone.
	Forgotten int64 `json:"forgotten,omitempty"`
}

// Mark is an offset in a file's decoded content, with hashes that tell that content from another.
type Mark struct {
	Offset int64  `json:"offset"`
	Head   uint64 `json:"head,omitempty"` // of the first bytes
	Tail   uint64 `json:"tail,omitempty"` // of the bytes before the offset
}

// markWindow is how many bytes each hash of a mark covers, at most.
const markWindow = 1024

// uniqueLength is an offset at which no two logs are still alike.
const uniqueLength = 64 * markWindow

// isShort reports whether two files of a log could have the mark's bytes in common.
func (m Mark) isShort() bool { return m.Offset < uniqueLength }

// start returns the mark of the first bytes alone.
func (m Mark) start() Mark {
	return Mark{Offset: min(m.Offset, markWindow), Head: m.Head, Tail: m.Head}
}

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

func (s Stamp) age() time.Duration { return time.Since(time.Unix(0, s.Modified)) }

func (s Stamp) settledAt() time.Time { return settledAt(s.Modified) }

// settledAt returns the time after which a further change is sure to give a file another time.
// File times come from a coarse clock, and some file systems keep only every other second.
func settledAt(fileTime int64) time.Time {
	if fileTime%int64(time.Second) == 0 {
		return time.Unix(0, fileTime).Add(2 * time.Second)
	}
	return time.Unix(0, fileTime).Add(20 * time.Millisecond)
}

// compareTimes takes two file times for the same if the earlier is the later one cut to a coarser unit,
// as some programs cut the time that they give to a copy.
func compareTimes(a, b int64) int {
	for _, unit := range []int64{1, 1e3, 1e6, 1e9} {
		if later := max(a, b); min(a, b) == later-later%unit {
			return 0
		}
	}
	if a < b {
		return -1
	}
	return 1
}
