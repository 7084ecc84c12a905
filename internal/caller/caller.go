// Package caller is the contract between a tool and the mrrun or mrtail that runs it, directly or within a
// user's command. Shapes go in, and faults and findings come back, as data.
//
// Both ways share one nameless file, which the command inherits: a line of JSON for the Call, and then a line
// for each Report. Every tool in the command reports, but the Shapes are only for one whose stdin is the command's.
// So a tool is known by what it does when it runs, and not by how the command spells it.
package caller

import (
	"errors"

	"mrtools/internal/expr/spec"
	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/record"
	"mrtools/internal/schema"
	"mrtools/internal/sealed"
	"mrtools/internal/source"
)

// Call is what a tool is told.
type Call struct {
	Shapes []input.Shape `json:",omitempty"` // of the pieces on stdin; nil if that is an input like any other
	Offer  *Offer        `json:",omitempty"`
	Relay  bool          `json:",omitempty"` // the caller shows faults and skipped records, so the tool does not
	Watch  bool          `json:",omitempty"` // the tool is to report what it has Seen, although it has the Shapes
	Ask    bool          `json:",omitempty"` // the tool is only to describe itself

	// A tool infers options from the name and the first bytes of its input. Under Ask, Sample is the operand that stdin
	// will stand for. What it has inferred then holds for every piece.
	Sample   sealed.Text `json:",omitempty"`
	Inferred *[]string   `json:",omitempty"`

	InCommand   bool   `json:",omitempty"` // the tools were chosen by the user, and so are to describe themselves as they run
	WantsHeader bool   `json:",omitempty"` // they are to report the header that they write
	Encodes     string `json:",omitempty"` // the format into which the caller will put the command's output

	Kinds       []schema.Type `json:",omitempty"` // for mrreduce --merge: those that --partial has reported
	PassesKinds bool          `json:",omitempty"` // the caller gives those of this call to a later one
}

// Report is how a tool ended.
type Report struct {
	Tool         string
	Command      string `json:",omitempty"` // its name and arguments
	Fault        *Fault `json:",omitempty"`
	Skipped      int64  `json:",omitempty"`
	FirstSkipped *Fault `json:",omitempty"`
	input.Findings
	Description *Description  `json:",omitempty"`
	Kinds       []schema.Type `json:",omitempty"` // of mrreduce --partial: its key's fields, and then each aggregate's

	HasStdin  bool       `json:",omitempty"` // its stdin was the command's
	Seen      input.Seen `json:",omitzero"`  // if it was not, or under Watch
	TookOffer bool       `json:",omitempty"`
	HasStdout bool       `json:",omitempty"` // it wrote to the command's stdout
	LeftTo    bool       `json:",omitempty"` // it wrote TSV, and left its --to to the caller
	Header    []byte     `json:",omitempty"` // under WantsHeader: the first line that it wrote, if that is one or starts a document
}

// Description is what a tool would do with some arguments.
type Description struct {
	Input    input.Options
	Inferred []string `json:",omitempty"` // the options that were not given
	// Filter, if not nil, is applied to the input's records as they are read. What it rules out the tool need not get.
	Filter *spec.Options `json:",omitempty"`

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
		fault.Message = sealed.Text(placed.Err.Error())
		fault.File = sealed.Text(placed.File)
		fault.Line = placed.Line
		fault.InHead = placed.InHead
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
