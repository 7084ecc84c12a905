package caller

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"mrtools/internal/input"
)

// Received is the tool's end of a call.
type Received struct {
	Call
	Report Report

	pieces      *input.Pieces
	witness     *input.Witness
	file        *os.File
	ownsStdout  bool // its stdout is the command's
	inheritsAll bool // no program on the way to it has closed the descriptors
}

// Current returns the call of the command that this process is part of, or nil.
var Current = sync.OnceValues(func() (*Received, error) {
	words := strings.Fields(os.Getenv(variable))
	if len(words) != 5 {
		return nil, nil
	}
	process := words[0]
	descriptor := words[1]
	identity := words[2]
	stdin := words[3]
	stdout := words[4]
	_ = os.Unsetenv(variable) // the tool's own commands are not called
	r := &Received{inheritsAll: identity == identifyDescriptor(callDescriptor, false)}
	if r.inheritsAll {
		unix.CloseOnExec(callDescriptor)
		r.file = os.NewFile(callDescriptor, variable)
	} else if r.file = reopen(process, descriptor, identity); r.file == nil {
		return nil, nil
	}
	if err := json.NewDecoder(bufio.NewReader(io.NewSectionReader(r.file, 0, math.MaxInt64))).Decode(&r.Call); err != nil {
		return nil, fmt.Errorf("the call in $%s is damaged: %w", variable, err)
	}
	r.Report.HasStdin = stdin == identifyDescriptor(0, true)
	r.ownsStdout = stdout == identifyDescriptor(1, false)
	if !r.Report.HasStdin {
		r.Call = Call{InCommand: r.InCommand, WantsHeader: r.WantsHeader, Encodes: r.Encodes}
	}
	if !r.Report.HasStdin || r.Watch {
		r.witness = new(input.Witness)
	}
	if r.Shapes != nil {
		r.pieces = &input.Pieces{Shapes: r.Shapes}
	}
	return r, nil
})

// reopen finds the caller's file after a program has closed its descriptor, as Python's subprocess does. It may return nil.
func reopen(process, descriptor, identity string) *os.File {
	path := "/proc/" + process + "/fd/" + descriptor
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil || identity != fmt.Sprintf(identityLayout, stat.Dev, stat.Ino, 0) {
		return nil
	}
	file, _ := os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
	return file
}

// Pieces returns what is on stdin, or nil if that is an input like any other. r may be nil.
func (r *Received) Pieces() *input.Pieces {
	if r == nil {
		return nil
	}
	return r.pieces
}

// Witness returns nil, unless the tool is in a command whose stdin it does not have, or is told to Watch. r may be nil.
func (r *Received) Witness() *input.Witness {
	if r == nil {
		return nil
	}
	return r.witness
}

// TakesOverFormat reports whether the caller will put the tool's stdout into a format, so that the tool must not. r may be nil.
func (r *Received) TakesOverFormat(name string) bool {
	if r == nil || !r.ownsStdout || r.Encodes != name {
		return false
	}
	r.Report.LeftTo = true
	return true
}

// Stdout notes that the tool writes its result to stdout, and returns the writer to use in place of out. r may be nil.
func (r *Received) Stdout(out io.Writer) io.Writer {
	if r == nil {
		return out
	}
	r.Report.HasStdout = r.ownsStdout
	if tool := r.Report.Description; r.WantsHeader && tool != nil && (tool.WritesHeader || tool.Input.WritesDocument()) {
		return &headerWriter{out, &r.Report.Header}
	}
	return out
}

// headerWriter keeps the first line that passes.
type headerWriter struct {
	out    io.Writer
	header *[]byte
}

func (w *headerWriter) Write(data []byte) (int, error) {
	if !bytes.HasSuffix(*w.header, []byte{'\n'}) {
		for line := range bytes.Lines(data) {
			*w.header = append(*w.header, line...)
			break
		}
	}
	return w.out.Write(data)
}

// Send sends the report, with the findings of the pieces.
func (r *Received) Send() error {
	if r.pieces != nil {
		r.Report.Findings = r.pieces.Findings
	}
	if r.witness != nil {
		r.Report.Seen = r.witness.Report()
		r.Report.Command = strings.Join(append([]string{r.Report.Tool}, os.Args[1:]...), " ")
	}
	return json.NewEncoder(r.file).Encode(&r.Report)
}
