// Package delegate has mrcat do the work whose libraries would slow every tool's start: object
// stores, workbooks, encodings and the rarer codecs.
//
// A process starts one mrcat, at its first call, so that credentials and connections are set up once.
// For each call it sends that server a new socket, with the files that carry the data. The socket then
// carries JSON: a Request, perhaps a Commit, and a Reply. Data is whole only once a Reply says so, so a
// server that dies is never taken for the end of a stream. Closing the socket cancels the call, so a
// caller that dies, even of kill -9, has its uploads aborted.
package delegate

import (
	"errors"
	"io"
	"io/fs"

	"mrtools/internal/hint"
)

// ServeArgument makes mrcat a server, on descriptor 3. The number is the protocol's version.
const ServeArgument = "--serve=2"

// Op is the kind of a call.
type Op int

// The calls, with the fields of Request that they use.
const (
	OpStat       Op = iota // URL
	OpGlob                 // URL
	OpRead                 // Object, From, To
	OpUpload               // URL; replies when it is ready, and again after the Commit
	OpDirectory            // URL, Stage; likewise
	OpCharacters           // Format
	OpTranscode            // Format
	OpDecompress           // Format, Threads
	OpCompress             // Format
	OpReadSheet            // Sheet
	OpWriteSheet           // Sheet
)

// Request starts a call.
type Request struct {
	Op       Op
	URL      string
	Object   Object
	From, To int64
	Stage    string // a local directory that is removed when the call ends
	Format   string // a codec or an encoding
	Threads  int
	Sheet    Sheet
}

// Commit makes an upload or a directory count.
type Commit struct {
	Manifest []byte
}

// Reply is a call's result.
type Reply struct {
	Fault      *Fault
	Objects    []Object
	Token      string
	Characters string
}

// Fault is an error on its way to the caller.
type Fault struct {
	Message, Hint              string
	Missing, Denied, Truncated bool
}

func (f *Fault) Error() string { return f.Message }

// Is keeps the errors that callers look for.
func (f *Fault) Is(target error) bool {
	switch target {
	case fs.ErrNotExist:
		return f.Missing
	case fs.ErrPermission:
		return f.Denied
	case io.ErrUnexpectedEOF:
		return f.Truncated
	}
	return false
}

func faultOf(err error) *Fault {
	if err == nil {
		return nil
	}
	return &Fault{err.Error(), hint.Of(err), errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission), errors.Is(err, io.ErrUnexpectedEOF)}
}

// The byte that carries a call's socket says which files follow it.
const (
	hasInput = 1 << iota
	hasOutput
)
