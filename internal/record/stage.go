package record

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"mrtools/internal/memory"
)

// A Stage appends what it makes of in to out: the lines to Data, and the row that each came from to
// ParentRows. If it fails, out holds the records before the fault. Each thread has its own.
type Stage func(in, out *Block) error

// ErrUnchanged, from a stage that knows its caller to allow it, says that in is its own result.
var ErrUnchanged = errors.New("the block is unchanged")

// RowStage returns a stage that calls convert for each record of at least need fields. convert appends one
// line without its LF, or returns the reason why the record is bad.
func RowStage(need int, convert func(out []byte, t *Table, row int) ([]byte, error)) Stage {
	var t Table
	return func(in, out *Block) error {
		t.ScanAll(in, need)
		for row := range t.Len() {
			if ok, err := t.Accept(row); err != nil {
				return err
			} else if !ok {
				continue
			}
			if data, fault := convert(out.Data, &t, row); fault == nil {
				out.EndLine(data, row)
			} else if err := in.Reject(row, fault); err != nil {
				return err
			}
		}
		return nil
	}
}

// ParseStage returns a stage that calls parse for each line that is not blank. parse appends fields, each
// followed by a TAB, or returns the reason why the line is bad.
func ParseStage(parse func(out, line []byte) ([]byte, error)) Stage {
	var lines Table
	return func(in, out *Block) error {
		lines.Index(in.Data, '\n', '\n')
		for row := range lines.Len() {
			if data, fault := parse(out.Data, lines.Line(row)); fault == nil {
				out.EndLine(data[:max(len(out.Data), len(data)-1)], row)
			} else if len(bytes.TrimSpace(lines.Line(row))) > 0 {
				if err := in.Reject(row, fault); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// EndLine takes data, which is the block's with one more line, and ends that line. It came from the given row.
func (b *Block) EndLine(data []byte, row int) {
	data = append(data, '\n')
	b.Data, b.ParentRows = data, append(b.ParentRows, uint32(row))
}

// Chain returns a stage that gives the lines of first to second.
func Chain(first, second Stage) Stage {
	var between Block
	return func(in, out *Block) error {
		between = Block{Origin: in.Origin, Parent: in, Data: between.Data[:0], ParentRows: between.ParentRows[:0]}
		laterFault := first(in, &between)
		between.Data = slices.Grow(between.Data, 2*memory.Padding)
		made := len(out.ParentRows)
		err := second(&between, out)
		for i := made; i < len(out.ParentRows); i++ {
			out.ParentRows[i] = between.ParentRows[out.ParentRows[i]]
		}
		return cmp.Or(err, laterFault)
	}
}
