package mrtail

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/sealed"
)

// Status prints a row for each source: its name, its offset, and how many bytes are unread. If there are hosts, it adds
// when each last answered. It fails, after that, if the next run would meet a failed batch or a source that cannot be read on.
func Status(c Config, out io.Writer) error {
	s := &state{dir: c.State}
	if err := s.readCheckpoint(); err != nil {
		return err
	}
	sightings, err := c.lookAtAll(s, false)
	if err != nil {
		return err
	}
	table := statusTable{hasHosts: c.Hosts != "" || slices.ContainsFunc(slices.Collect(maps.Keys(s.Hosts)), isRemote)}
	if c.Read.Input.Header {
		table.add("source", "offset", "lag", "answered")
	}
	var faults []error
	for _, seen := range sightings {
		faults = append(faults, seen.errors()...)
		stored := s.Hosts[sealed.Text(seen.host)]
		if seen.err != nil {
			table.addStored(seen.host, stored, false)
			continue
		}
		for _, lag := range seen.Lags {
			name := sealed.Text(onHost(seen.host, lag.Name))
			unread := lag.Bytes + int64(len(s.Held[name].Text)+len(stored.Place.Held[name].Text))
			table.add(string(name), strconv.FormatInt(lag.Offset, 10), strconv.FormatInt(unread, 10), spellTime(time.Now()))
		}
	}
	if c.Hosts == "" && len(c.Sources) == 0 {
		faults = append(faults, table.addUnasked(s)...)
	}
	for _, h := range s.overdue() {
		faults = append(faults, h.fault())
	}
	if s.Fetched != nil { // only running the command would tell its lag
		table.add(fetchedName, strconv.FormatInt(s.Fetched.Lines, 10), "", "")
	}
	_, err = out.Write(table.rows)
	return cmp.Or(err, errors.Join(append(faults, s.checkFailed())...))
}

func isRemote(host sealed.Text) bool { return !isLocal(string(host)) }

type statusTable struct {
	rows     []byte
	hasHosts bool
}

func (t *statusTable) add(source, offset, lag, answered string) {
	t.rows = fmt.Appendf(record.AppendValue(t.rows, []byte(source)), "\t%s\t%s", offset, lag)
	if t.hasHosts {
		t.rows = append(append(t.rows, '\t'), answered...)
	}
	t.rows = append(t.rows, '\n')
}

// addUnasked adds the hosts as the last commit knew them, and returns the faults of those that could not be read then.
func (t *statusTable) addUnasked(s *state) (faults []error) {
	for _, host := range slices.Sorted(maps.Keys(s.Hosts)) {
		if !isRemote(host) {
			continue
		}
		stalled, isStalled := s.Stalled[host]
		t.addStored(string(host), s.Hosts[host], !isStalled)
		if isStalled {
			faults = append(faults, fmt.Errorf("%s: has not been read since %s", host, spellTime(stalled.Since)))
		}
		for _, source := range s.Hosts[host].Place.Position.Sources {
			name := onHost(string(host), string(source.Name))
			if stalled, isStalled := s.Stalled[sealed.Text(name)]; isStalled {
				faults = append(faults, fmt.Errorf("%s: has not been read since %s", name, spellTime(stalled.Since)))
			}
		}
	}
	return faults
}

// addStored gives a lag only if that was 0 at the host's last answer, and it has not failed since.
func (t *statusTable) addStored(host string, stored hostPlace, isUp bool) {
	lag := ""
	if stored.CaughtUp && isUp {
		lag = "0"
	}
	for _, source := range stored.Place.Position.Sources {
		t.add(onHost(host, string(source.Name)), strconv.FormatInt(source.Offset(), 10), lag, spellTime(stored.Answered))
	}
	if len(stored.Place.Position.Sources) == 0 {
		t.add(host+":", "", lag, spellTime(stored.Answered))
	}
}

func spellTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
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
