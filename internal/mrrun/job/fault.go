package job

import (
	"errors"
	"strconv"
	"syscall"

	"mrtools/internal/hint"
	"mrtools/internal/shell"
	"mrtools/internal/source"
	"mrtools/internal/store"
)

// Fault is an error in a form that can travel between hosts.
type Fault struct {
	Message, Hint string
	Status        string // for the job log, if there is more to say than "error"
	Final         bool   // another attempt would fail in the same way
	Unread        bool   // nobody reads the job's stdout any more
	Rotated       bool   // its log has moved to a copy, which another attempt will find
	Starved       bool   // descriptors ran out
	Place         *Place // the line that Message is about
	Start         *Place // or else, where the task's input starts
	Lost          *Lost  // the map output that could not be fetched
}

// MostWords is how many bytes of a failed command's stderr are shown.
const MostWords = 2000

// The statuses of attempts that have no exit status.
const (
	StatusError   = "error"
	StatusTimeout = "timeout"
	StatusLost    = "lost"
	StatusStopped = "stopped"
)

// Place is a line of an input, counted from 1.
type Place struct {
	Name  string
	Line  int64
	Piece *Piece // if not nil, Line does not yet count the lines before this
}

// Lost is a failed fetch.
type Lost struct {
	Held
	Direct bool // the way through the driver has not been tried
}

func (f *Fault) Error() string { return f.Message }

// Err returns the fault as an error with its remedy. A nil fault gives nil.
func (f *Fault) Err() error {
	if f == nil {
		return nil
	}
	return hint.With(f, f.Hint)
}

// FaultOf is the reverse of Err.
func FaultOf(err error) *Fault {
	if err == nil {
		return nil
	}
	var fault Fault
	if inner, ok := errors.AsType[*Fault](err); ok {
		fault = *inner
	} else if failed, ok := errors.AsType[*shell.StatusError](err); ok {
		fault.Status = strconv.Itoa(failed.Status)
	}
	fault.Unread = errors.Is(err, store.ErrClosedStdout)
	fault.Final = fault.Final || source.IsBadData(err)
	fault.Starved = fault.Starved || errors.Is(err, syscall.EMFILE)
	fault.Message = err.Error()
	if fault.Hint == "" {
		fault.Hint = hint.Of(err)
	}
	return &fault
}
