package mrtail

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"mrtools/internal/record"
	"mrtools/mrtail/follow"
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
	sightings, err := c.lookAtAll(s, true)
	if err != nil {
		return err
	}
	var faults []error
	var rows []byte
	if c.Read.Input.Header {
		rows = append(rows, "source\tfile\taction\toffset\treason\toriginal\n"...)
	}
	for _, seen := range sightings {
		faults = append(faults, seen.errors()...)
		for _, e := range seen.Explanations {
			rows = appendExplanation(rows, seen.host, e)
		}
	}
	_, err = out.Write(rows)
	return cmp.Or(err, errors.Join(faults...))
}

func appendExplanation(rows []byte, host string, e follow.Explanation) []byte {
	rows = append(record.AppendValue(rows, []byte(onHost(host, e.Source))), '\t')
	rows = record.AppendValue(rows, []byte(onHost(host, e.File)))
	rows = fmt.Appendf(rows, "\t%s\t%d\t%s\t", e.Action, e.Offset, e.Reason)
	return append(record.AppendValue(rows, []byte(onHost(host, e.Original))), '\n')
}
