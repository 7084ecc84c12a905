package period

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"mrtools/internal/cli"
	"mrtools/internal/input"
	"mrtools/internal/record"
	"mrtools/internal/source"
)

// Reader reads the inputs of a job, or under --since and --until those sections of them that matter.
type Reader struct {
	*input.Reader
	sections []input.Section // nil if nothing is left out
}

// Open is input.Open for a query.
func Open(operands []string, q Query) (*Reader, error) {
	all, err := source.Resolve(operands...)
	if err != nil {
		return nil, err
	}
	inputs := Prune(all, q)
	if q.Expressions.Period.IsZero() || q.Input.Pieces != nil && cli.OnlyStdin(operands) { // the caller has chosen the pieces
		return &Reader{Reader: input.FromInputs(inputs, q.Input)}, nil
	}
	sections, err := Narrow(inputs, q)
	if err != nil {
		return nil, err
	}
	leavesOut := len(sections) < len(inputs) || slices.ContainsFunc(sections, func(s input.Section) bool { return s.To != input.ToEnd && !s.AllLines })
	return &Reader{input.FromSections(sections, leavesOut, q.Input), append([]input.Section{}, sections...)}, nil
}

// Finish takes the outcome of the job, and returns it with the number that its line has in the whole file.
// It comes before Close.
func (r *Reader) Finish(err error) error {
	if r.sections == nil {
		return err
	}
	if fault, section := r.place(err); fault != nil {
		fault.Line += countLines(io.NewSectionReader(section.Opened, 0, section.From))
	}
	if r.Skips != nil {
		if fault, section := r.place(r.Skips.First); fault != nil { // to count the lines would take longer than the job has
			fault.File = fmt.Sprintf("%s, after byte %d", fault.File, section.From)
		}
	}
	if unseen := r.Unseen(); err == nil && len(unseen) > 0 {
		cli.Warn(fmt.Errorf("no record that was read has the field %q", unseen[0]))
	}
	return err
}

// Close ends the reading.
func (r *Reader) Close() error {
	defer Release(r.sections)
	return r.Reader.Close()
}

// place returns nil unless err is on a line of a section that starts within its file.
func (r *Reader) place(err error) (*record.Error, input.Section) {
	if fault, ok := errors.AsType[*record.Error](err); ok && !fault.InHead {
		for _, s := range r.sections {
			if s.Name == fault.File && s.From > 0 {
				return fault, s
			}
		}
	}
	return nil, input.Section{}
}

func countLines(text io.Reader) (count int64) {
	for chunk := make([]byte, record.BlockSize); ; {
		n, err := text.Read(chunk)
		lines, _ := record.CountLines(chunk[:n], '\n')
		count += int64(lines)
		if err != nil {
			return count
		}
	}
}
