package input

import (
	"bytes"

	"mrtools/internal/record"
)

// LastStart returns the offset of the last of some whole lines that starts a record, or -1.
func LastStart(lines []byte, starts func(line []byte) bool) int {
	for end := len(lines); end > 0; {
		start := wholeLines(lines[:end-1], '\n')
		if starts(lines[start : end-1]) {
			return start
		}
		end = start
	}
	return -1
}

// newJoiner joins each line that starts no record to the one before, with the picture of an LF between them.
func (r *Reader) newJoiner() record.Stage {
	starts := r.StartsRecord()
	return func(in, out *record.Block) error {
		row := 0
		for line := range bytes.Lines(in.Data) {
			if row == 0 || starts(line[:len(line)-1]) {
				out.Data, out.ParentRows = append(out.Data, line...), append(out.ParentRows, uint32(row))
			} else { // a stack trace is indented by TABs, which are no separators
				out.Data = append(record.AppendText(record.AppendByte(out.Data[:len(out.Data)-1], '\n'), line[:len(line)-1]), '\n')
			}
			row++
		}
		return nil
	}
}

// atTheirLines returns joined records, each on the line at which it started, with empty lines between them.
func atTheirLines(joined *record.Block) (lines []byte) {
	row, next := 0, 0
	for text := range bytes.Lines(joined.Data) {
		_, line := joined.Source(row)
		lines = append(append(lines, bytes.Repeat([]byte{'\n'}, line-next)...), text...)
		row, next = row+1, line+1
	}
	return lines
}
