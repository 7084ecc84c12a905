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
	"mrtools/internal/sealed"
	"mrtools/internal/shell"
	"mrtools/internal/temp"
)

// variable holds the caller's process and its descriptor for the file, and the identities of that, of stdin and of stdout.
const variable = "MR_CALL"

// The descriptors that a command inherits. Scripts keep to those below 10.
const (
	callDescriptor = 10 + iota
	storedDescriptor
	requestDescriptor
)

// Streams are the files of a command. All but Stdin may be nil.
type Streams struct {
	// Either end of a pipe will do on Linux, but elsewhere only the command's own. A regular file must be at the
	// offset at which the command is to start.
	Stdin, Stdout *os.File

	// For an Offer:
	Stored  *os.File
	Request *os.File // if Stored is the pipe of a Feed
}

// Link is the caller's end of one call. It gives a command Env and Files.
type Link struct {
	Env   string     // NAME=VALUE
	Files []*os.File // as exec.Cmd's ExtraFiles

	file *os.File
}

// Open prepares a call.
func Open(call Call, streams Streams, tempDir string) (*Link, error) {
	file, err := temp.MemoryFile(tempDir)
	if err != nil {
		return nil, err
	}
	link := &Link{file: file, Files: append(make([]*os.File, callDescriptor-3), file, streams.Stored, streams.Request)}
	link.Env = fmt.Sprintf("%s=%d %d %s %s %s", variable, os.Getpid(), file.Fd(),
		identify(file, false), identify(streams.Stdin, true), identify(streams.Stdout, false))
	_, err = unix.FcntlInt(file.Fd(), unix.F_SETFL, unix.O_APPEND) // several tools may report
	if err = errors.Join(err, json.NewEncoder(file).Encode(call)); err != nil {
		link.Close()
		return nil, temp.Error(tempDir, err)
	}
	return link, nil
}

func identify(file *os.File, withOffset bool) string {
	identity := "absent"
	if conn, err := file.SyscallConn(); err == nil { // Fd would make a pipe blocking
		_ = conn.Control(func(fd uintptr) { identity = identifyDescriptor(int(fd), withOffset) })
	}
	return identity
}

// identityLayout has a device, an inode and an offset.
const identityLayout = "%d:%d:%d"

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
	return fmt.Sprintf(identityLayout, stat.Dev, stat.Ino, offset)
}

// Reports returns those of the tools that have ended, in that order. A tool that a signal ended leaves none.
func (l *Link) Reports() (reports []Report, err error) {
	text, err := io.ReadAll(io.NewSectionReader(l.file, 0, math.MaxInt64))
	_, text, _ = bytes.Cut(text, []byte{'\n'})
	for line := range bytes.Lines(text) {
		var report Report
		err = errors.Join(err, json.Unmarshal(line, &report))
		reports = append(reports, report)
	}
	return reports, err
}

// Close frees the link.
func (l *Link) Close() { _ = l.file.Close() }

// Ask has one of these tools check some arguments and describe itself. It writes nothing, and reads at most the start of sample.
// A fault in the arguments comes back as a Fault.
func Ask(ctx context.Context, sample, tool string, args ...string) (*Description, *Fault, error) {
	path, err := shell.ToolPath(tool)
	if err != nil {
		return nil, nil, err
	}
	stdin, err := os.Open(os.DevNull)
	if err != nil {
		return nil, nil, err
	}
	defer stdin.Close() //nolint:errcheck // it is only read
	link, err := Open(Call{Ask: true, Relay: true, Sample: sealed.Text(sample)}, Streams{Stdin: stdin}, "")
	if err != nil {
		return nil, nil, err
	}
	defer link.Close()
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Stdin = stdin
	cmd.Env = append(os.Environ(), link.Env)
	cmd.ExtraFiles = link.Files
	runErr := cmd.Run()
	reports, err := link.Reports()
	if err != nil || len(reports) == 0 {
		return nil, nil, hint.With(fmt.Errorf("%s did not describe itself: %w", path, errors.Join(err, runErr, errNoReport)), "install all of mrtools from one release")
	}
	return reports[0].Description, reports[0].Fault, nil
}

var errNoReport = errors.New("there is no report")
