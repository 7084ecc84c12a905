package follow

import (
	"errors"
	"time"

	"mrtools/internal/record"
)

// Sink takes what is read.
type Sink interface {
	// Header is called, under -H, before a file's first lines and perhaps again. An error stops that source alone.
	Header(*record.Origin) error
	// Begin is called in each poll before the first lines of a file or partition, if there are any.
	Begin(Piece) error
	// Lines takes whole lines, which it must not keep.
	Lines([]byte) error
}

// ErrLater, from Header or Begin, leaves the source for the next poll.
var ErrLater = errors.New("left for the next poll")

// Piece describes the lines that one poll reads from one file or partition.
type Piece struct {
	Source   string // as the user knows it: app.log
	File     string // its present name: app.log.1
	Offset   int64  // how much text comes before the piece, title and header included
	Line     int64  // how many lines that is; -1 if it is not known
	Title    int64  // how many of the first lines are title and header, which Lines never gives
	Marked   bool   // the file's text begins with a byte order mark
	Modified time.Time
	Header   *record.Origin // the file's own, under -H

	// Head returns the file's first whole lines: about limit bytes, and at least one line. It is valid during Begin.
	Head func(limit int) ([]byte, error)
}

// SourceError holds the faults of the sources that a poll could not read on. It did read all the others,
// and the position is valid.
type SourceError struct {
	Faults  []error
	Sources []string // the name of each fault's
	Behind  bool     // the others were not all read to their ends
	All     bool     // no source is left that can be read, now or once its rotations have calmed down
}

func (e *SourceError) Error() string { return errors.Join(e.Faults...).Error() }

func (e *SourceError) Unwrap() []error { return e.Faults }
