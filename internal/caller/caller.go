// Package caller is the contract between a tool and the mrrun or mrtail that runs it, directly or within a
// user's command. Shapes go in, and faults and findings come back, as data.
//
// Both ways share one nameless file, which the command inherits: a line of JSON for the Call, and then a line
// for each Report. A call is for the tools whose stdin is the one that it names, and so not for the second tool of
// a pipeline.
package caller

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"

	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/record"
	"mrtools/internal/schema"
	"mrtools/internal/sealed"
	"mrtools/internal/shell"
	"mrtools/internal/source"
	"mrtools/internal/temp"
)

// The variable holds the identities of the file and of stdin. Scripts keep to the descriptors below 10.
const (
	variable   = "MR_CALL"
	descriptor = 10
)

// Call is what a tool is told.
type Call struct {
	Shapes []input.Shape `json:",omitempty"` // of the pieces on stdin; nil if that is an input like any other
	Relay  bool          `json:",omitempty"` // the caller shows faults and skipped records, so the tool does not
	Ask    bool          `json:",omitempty"` // the tool is only to describe itself

	Kinds []schema.Type `json:",omitempty"` // for mrreduce --merge: those that --partial has reported
}

// Report is how a tool ended.
type Report struct {
	Tool         string
	Fault        *Fault `json:",omitempty"`
	Skipped      int64  `json:",omitempty"`
	FirstSkipped *Fault `json:",omitempty"`
	input.Findings
	Description *Description  `json:",omitempty"`
	Kinds       []schema.Type `json:",omitempty"` // of mrreduce --partial: its key's fields, and then each aggregate's
}

// Description is what a tool would do with some arguments.
type Description struct {
	Input input.Options

	Stdin        bool // its records come from stdin alone; for mrjoin, those of LEFT
	PerRecord    bool // its output is that of any pieces of the input, one after the other
	WritesHeader bool // each of those outputs starts with one
	Whole        bool // its input cannot be cut even with a Shape
	Numbered     bool // it needs each Shape's Line
}

// Fault is an error as data.
type Fault struct {
	Message, Hint sealed.Text
	Final         bool `json:",omitempty"` // it is in the arguments or in the stored bytes, and so would come again

	// The place, if Line is not 0. File is a Shape's Name if the line is in that piece, or in its Head.
	File   sealed.Text `json:",omitempty"`
	Line   int64       `json:",omitempty"`
	InHead bool        `json:",omitempty"`
}

// FaultOf returns nil for nil.
func FaultOf(err error) *Fault {
	if err == nil {
		return nil
	}
	fault := &Fault{Message: sealed.Text(err.Error()), Hint: sealed.Text(hint.Of(err)), Final: source.IsBadData(err)}
	if placed, ok := errors.AsType[*record.Error](err); ok {
		fault.Message, fault.File, fault.Line, fault.InHead = sealed.Text(placed.Err.Error()), sealed.Text(placed.File), placed.Line, placed.InHead
	}
	return fault
}

// Err is the reverse of FaultOf.
func (f *Fault) Err() error {
	if f == nil {
		return nil
	}
	err := hint.With(errors.New(string(f.Message)), string(f.Hint))
	if f.Line == 0 {
		return err
	}
	return &record.Error{File: string(f.File), Line: f.Line, Err: err, InHead: f.InHead}
}

// Link is the caller's end of one call. It gives a command Env and Files.
type Link struct {
	Env   string     // NAME=VALUE
	Files []*os.File // as exec.Cmd's ExtraFiles
}

// Open prepares a call of the tools that will have the given stdin. Either end of a pipe will do on Linux,
// but elsewhere only the command's own. A regular file must be at the offset at which they are to start.
func Open(call Call, stdin *os.File, tempDir string) (*Link, error) {
	file, err := temp.MemoryFile(tempDir)
	if err != nil {
		return nil, err
	}
	link := &Link{Files: append(make([]*os.File, descriptor-3), file)}
	link.Env = fmt.Sprintf("%s=%s %s", variable, identify(file, false), identify(stdin, true))
	_, err = unix.FcntlInt(file.Fd(), unix.F_SETFL, unix.O_APPEND) // several tools may report
	if err = errors.Join(err, json.NewEncoder(file).Encode(call)); err != nil {
		link.Close()
		return nil, temp.Error(tempDir, err)
	}
	return link, nil
}

func identify(file *os.File, withOffset bool) (identity string) {
	if conn, err := file.SyscallConn(); err == nil { // Fd would make a pipe blocking
		_ = conn.Control(func(fd uintptr) { identity = identifyDescriptor(int(fd), withOffset) })
	}
	return identity
}

// identifyDescriptor can take in a file's offset: once something else has read from stdin, the Shapes no longer fit.
func identifyDescriptor(fd int, withOffset bool) string {
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil {
		return "none"
	}
	var offset int64
	if withOffset && stat.Mode&unix.S_IFMT == unix.S_IFREG {
		offset, _ = unix.Seek(fd, 0, io.SeekCurrent)
	}
	return fmt.Sprintf("%d:%d:%d", stat.Dev, stat.Ino, offset)
}

// Reports returns those of the tools that have ended, in that order. A tool that a signal ended leaves none.
func (l *Link) Reports() (reports []Report, err error) {
	text, err := io.ReadAll(io.NewSectionReader(l.Files[descriptor-3], 0, math.MaxInt64))
	_, text, _ = bytes.Cut(text, []byte{'\n'})
	for line := range bytes.Lines(text) {
		var report Report
		err = errors.Join(err, json.Unmarshal(line, &report))
		reports = append(reports, report)
	}
	return reports, err
}

// Close frees the link.
func (l *Link) Close() { _ = l.Files[descriptor-3].Close() }

// Ask has one of these tools check some arguments and describe itself. It reads and writes nothing.
// A fault in the arguments comes back as a Fault.
func Ask(ctx context.Context, tool string, args ...string) (*Description, *Fault, error) {
	path, err := shell.ToolPath(tool)
	if err != nil {
		return nil, nil, err
	}
	stdin, err := os.Open(os.DevNull)
	if err != nil {
		return nil, nil, err
	}
	defer stdin.Close() //nolint:errcheck // it is only read
	link, err := Open(Call{Ask: true, Relay: true}, stdin, "")
	if err != nil {
		return nil, nil, err
	}
	defer link.Close()
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Stdin, cmd.Env, cmd.ExtraFiles = stdin, append(os.Environ(), link.Env), link.Files
	runErr := cmd.Run()
	reports, err := link.Reports()
	if err != nil || len(reports) == 0 {
		return nil, nil, hint.With(fmt.Errorf("%s did not describe itself: %w", path, errors.Join(err, runErr, errNoReport)), "install all of mrtools from one release")
	}
	return reports[0].Description, reports[0].Fault, nil
}

var errNoReport = errors.New("there is no report")
