package caller

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"mrtools/internal/input"
)

// Received is the tool's end of a call.
type Received struct {
	Call
	Report Report

	pieces *input.Pieces
	file   *os.File
}

// Current returns the call that is meant for this process, or nil.
var Current = sync.OnceValues(func() (*Received, error) {
	value := os.Getenv(variable)
	if value == "" || value != identifyDescriptor(descriptor, false)+" "+identifyDescriptor(0, true) {
		return nil, nil
	}
	unix.CloseOnExec(descriptor) // the tool's own commands are not called
	r := &Received{file: os.NewFile(descriptor, variable)}
	if err := json.NewDecoder(bufio.NewReader(io.NewSectionReader(r.file, 0, math.MaxInt64))).Decode(&r.Call); err != nil {
		return nil, fmt.Errorf("the call in $%s is damaged: %w", variable, err)
	}
	if r.Shapes != nil {
		r.pieces = &input.Pieces{Shapes: r.Shapes}
	}
	return r, nil
})

// Pieces returns what is on stdin, or nil if that is an input like any other. r may be nil.
func (r *Received) Pieces() *input.Pieces {
	if r == nil {
		return nil
	}
	return r.pieces
}

// Send sends the report, with the findings of the pieces.
func (r *Received) Send() error {
	if r.pieces != nil {
		r.Report.Findings = r.pieces.Findings
	}
	return json.NewEncoder(r.file).Encode(&r.Report)
}
