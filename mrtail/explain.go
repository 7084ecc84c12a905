package mrtail

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"mrtools/internal/record"
)

// Explain prints a row for each file that the next run would consider: its source, its name, what would be done with
// it, from which offset, and why. It changes nothing, and fails, after that, if a source would stop.
func Explain(c Config, out io.Writer) error {
	s := &state{dir: c.State}
	if c.State != "" {
		err := s.readCheckpoint()
		if isFirstRun := errors.Is(err, fs.ErrNotExist) && len(c.Sources) > 0; err != nil && !isFirstRun {
			return err
		}
	}
	reader, err := c.openFiles(s)
	if err != nil {
		return err
	}
	explanations, faults := reader.Explain()
	var rows []byte
	if c.Read.Input.Header {
		rows = append(rows, "source\tfile\taction\toffset\treason\toriginal\n"...)
	}
	for _, e := range explanations {
		rows = record.AppendValue(append(record.AppendValue(rows, []byte(e.Source)), '\t'), []byte(e.File))
		rows = fmt.Appendf(rows, "\t%s\t%d\t%s\t", e.Action, e.Offset, e.Reason)
		rows = append(record.AppendValue(rows, []byte(e.Original)), '\n')
	}
	_, err = out.Write(rows)
	return cmp.Or(err, faults)
}
