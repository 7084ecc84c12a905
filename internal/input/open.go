package input

import (
	"io"
	"slices"

	"mrtools/internal/progress"
	"mrtools/internal/record"
	"mrtools/internal/source"
)

// entry is an input that is yet to be opened.
type entry struct {
	source.Input
	stream io.Reader // if not nil, it has the stored bytes
	shape  *Shape
	piece  int        // the index of shape
	small  *smallFile // nil unless it is one of many small files
}

// Open checks that the inputs exist and returns their reader. No operands means stdin.
func Open(operands []string, options Options) (*Reader, error) {
	inputs, err := source.Resolve(operands...)
	if err != nil {
		return nil, err
	}
	return FromInputs(inputs, options), nil
}

// FromInputs is Open for inputs that have been found.
func FromInputs(inputs []source.Input, options Options) *Reader {
	r := &Reader{Options: options, rereadable: true, inputs: make([]entry, 0, len(inputs))}
	for _, in := range inputs {
		size, regular := in.Size()
		progress.Expect(size)
		r.live, r.rereadable = r.live || !regular, r.rereadable && regular && in.Path != Stdin
		if in.Path == Stdin && options.Pieces != nil {
			r.inputs = append(r.inputs, stdinPieces(in, options.Pieces.Shapes)...)
		} else {
			r.inputs = append(r.inputs, entry{Input: in})
		}
	}
	if !slices.ContainsFunc(r.inputs, func(e entry) bool { return e.shape != nil }) {
		r.Pieces = nil
	}
	if !slices.ContainsFunc(inputs, func(in source.Input) bool { return in.Path == Stdin }) {
		r.Witness = nil
	}
	groupSmallFiles(r.inputs)
	return r
}

// stdinPieces leaves a last piece to be read as stdin itself is: by all threads, if that is a file.
func stdinPieces(stdin source.Input, shapes []Shape) []entry {
	inputs := pieceInputs(source.StdinBytes(), shapes)
	if last := len(inputs) - 1; last >= 0 && (shapes[last].Size == ToEnd || stdin.Info.Mode().IsRegular()) {
		stdin.Name = string(shapes[last].Name)
		inputs[last].Input, inputs[last].stream = stdin, nil
	}
	return inputs
}

// FromStream returns the reader of one stream, which it does not close.
func FromStream(name string, stream io.Reader, options Options) *Reader {
	options.Pieces = nil
	return &Reader{Options: options, inputs: []entry{{Input: source.Input{Name: name, Path: name}, stream: stream}}, live: true}
}

// FromPieces returns the reader of a stream of pieces, which it does not close. Their findings are in its Pieces.
func FromPieces(stream io.Reader, shapes []Shape, options Options) *Reader {
	options.Pieces = &Pieces{Shapes: shapes}
	return &Reader{Options: options, inputs: pieceInputs(stream, shapes), live: true}
}

// FromLines returns the reader of lines that this process has made.
func FromLines(name string, lines io.Reader, lineFormat record.Format, header bool) *Reader {
	return FromStream(name, lines, Options{Format: lineFormat, Header: header, Raw: true})
}

// Beside returns a reader of further inputs of the same job, for a tool that reads them side by side.
// It is called once all fields have been looked up.
func (r *Reader) Beside(inputs ...source.Input) *Reader {
	other := FromInputs(inputs, r.Options)
	other.first = r.first
	other.use = r.use
	other.parser = r.parser
	other.syntax = r.syntax
	other.ownFields, other.constantRenames = r.ownFields, r.constantRenames
	r.besideOthers, other.besideOthers = true, true
	return other
}
