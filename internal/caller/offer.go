package caller

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"mrtools/internal/input"
)

// Offer lets a tool read its input as that is stored. A command's stdin always has decoded lines, which have lost
// some of it, such as a CR within a CSV value. A tool that is the first to read that stdin swaps it for the stored bytes.
type Offer struct {
	Shapes   []input.Shape `json:",omitempty"` // of the stored bytes
	Operands [][]byte      `json:",omitempty"` // if not nil, the tool opens these itself
	Reading  input.Options // how the caller has made the lines of stdin
}

// Suits reports whether a tool would make of the stored bytes what it is meant to make of the lines.
func (o Offer) Suits(tool *Description) bool {
	if tool == nil || !tool.Stdin {
		return false
	}
	callers, tools := conversionOf(o.Reading), conversionOf(tool.Input)
	switch {
	case o.Reading.Header && !tool.Input.Header && !tool.WritesHeader: // the header is a line like any other to it
		return false
	case o.Reading.Names != nil || o.Reading.Union: // the caller gives the lines their columns
		return false
	case tool.Input.Raw && !o.Reading.Raw: // it would not decode them
		return false
	case callers.from != "":
		return callers == tools
	}
	return callers == conversion{}
}

// conversion is the options that make records differ from the stored lines.
type conversion struct {
	from, logFormat, separator string
	comment, encoding, sheet   string
	pad                        bool
	skip                       int
}

func conversionOf(o input.Options) conversion {
	c := conversion{from: o.From, logFormat: o.LogFormat, comment: o.Comment, encoding: o.Encoding, sheet: o.Sheet, pad: o.Pad, skip: o.Skip}
	if o.From != "" {
		c.separator = o.Separator
	}
	return c
}

// Begin reports what the tool is about to do, and takes the offer if that suits it. It returns the operands to use.
func (r *Received) Begin(tool *Description, operands []string) ([]string, error) {
	r.Report.Description = tool
	if r.Offer == nil || !r.inheritsAll || !r.Offer.Suits(tool) || !granted() {
		return operands, nil
	}
	_, _ = unix.Seek(0, 0, io.SeekEnd) // where reading would have left a file
	if err := unix.Dup2(storedDescriptor, 0); err != nil {
		return nil, fmt.Errorf("taking the stored input: %w", err)
	}
	_ = unix.Close(storedDescriptor)
	r.Report.TookOffer, r.pieces = true, nil
	if r.Offer.Shapes != nil {
		r.pieces = &input.Pieces{Shapes: r.Offer.Shapes}
	}
	if r.Offer.Operands != nil {
		operands = nil
		for _, operand := range r.Offer.Operands {
			operands = append(operands, string(operand))
		}
	}
	return operands, nil
}

// granted reports whether nothing has read from stdin yet. The identity of a file shows that, but for a pipe only its Feed knows.
func granted() bool {
	if info, err := os.Stdin.Stat(); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return err == nil
	}
	signal := []byte{0}
	_, err := unix.Write(requestDescriptor, signal)
	_ = unix.Close(requestDescriptor)
	if err != nil { // an earlier tool has asked
		return false
	}
	n, _ := unix.Read(storedDescriptor, signal)
	return n == 1
}
