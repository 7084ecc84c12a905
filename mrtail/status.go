package mrtail

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/sealed"
)

// Status prints a row for each source: its name, its offset, and how many bytes are unread.
// It fails, after that, if the next run would meet a failed batch or a source that cannot be read on.
func Status(c Config, out io.Writer) error {
	s := &state{dir: c.State}
	if err := s.readCheckpoint(); err != nil {
		return err
	}
	reader, err := c.openFiles(s)
	if err != nil {
		return err
	}
	lags, err := reader.Measure()
	if err != nil {
		return err
	}
	var rows []byte
	var faults []error
	if c.Read.Input.Header {
		rows = append(rows, "source\toffset\tlag\n"...)
	}
	for _, lag := range lags {
		unread := lag.Bytes + int64(len(s.Held[sealed.Text(lag.Name)].Text))
		rows = fmt.Appendf(record.AppendValue(rows, []byte(lag.Name)), "\t%d\t%d\n", lag.Offset, unread)
		faults = append(faults, lag.Err)
	}
	for _, h := range s.overdue() {
		faults = append(faults, h.fault())
	}
	if s.Fetched != nil { // only running the command would tell its lag
		rows = fmt.Appendf(rows, "%s\t%d\t\n", fetchedName, s.Fetched.Lines)
	}
	_, err = out.Write(rows)
	return cmp.Or(err, errors.Join(append(faults, s.checkFailed())...))
}

func (s *state) checkFailed() error {
	failed, err := batchFormat.Read(s.path(failedName))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil || failed.Number <= s.Batch:
		return err
	}
	return hint.Errorf("mend the command, or add --skip-batch to the next run", "batch %d has failed, and is kept in %s", failed.Number, s.path(spoolName))
}
