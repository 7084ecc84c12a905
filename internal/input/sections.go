package input

import (
	"io"

	"mrtools/internal/format"
	"mrtools/internal/progress"
	"mrtools/internal/sealed"
	"mrtools/internal/source"
)

// Section is the records of an input that lie between two offsets of its stored bytes.
type Section struct {
	source.Input
	From, To int64  // To is ToEnd for a whole input, which may then be compressed or a stream
	Head     []byte // as in a Shape; nil if From is 0

	AllLines bool // all that follows To is a last line that is still being written
}

// Whole returns the section that is all of an input.
func Whole(in source.Input) Section { return Section{Input: in, To: ToEnd} }

// FromSections is FromInputs for sections. Faults count the lines of a section, and not of its input. If any
// records are left out, a field that none of the others has is no error: see Unseen.
func FromSections(sections []Section, leavesOut bool, options Options) *Reader {
	r := &Reader{Options: options, rereadable: true, besideOthers: leavesOut}
	for _, s := range sections {
		whole := FromInputs([]source.Input{s.Input}, options)
		r.live, r.rereadable = r.live || whole.live, r.rereadable && whole.rereadable
		if s.To == ToEnd {
			r.inputs = append(r.inputs, whole.inputs...)
			continue
		}
		size, _ := s.Size()
		progress.Expect(s.To - s.From - size)
		piece := entry{Input: s.Input, shape: &Shape{Name: sealed.Text(s.Name), Size: s.To - s.From, Changed: s.Info.ModTime(), Partition: s.Partition}}
		if s.Head != nil {
			piece.OpenedAt = s.From
			piece.shape.Head = s.Head
			piece.shape.Decoded = true
			piece.shape.Offset = int64(len(s.Head)) + 1 // past the header
		}
		if s.To == s.From {
			piece.stream = io.MultiReader()
		}
		r.inputs = append(r.inputs, piece)
	}
	r.Pieces, r.Witness = nil, nil
	return r
}

// Unseen returns the fields that were looked up but are in none of the records, if those name their own and any were read.
func (r *Reader) Unseen() []string {
	if keyed, ok := r.parser.(format.Keyed); ok && r.first != nil {
		if names, anyRead := keyed.Unseen(); anyRead {
			return names
		}
	}
	return nil
}
