package mrtail

import (
	"errors"
	"sync"

	"mrtools/internal/launch"
	"mrtools/internal/wire"
	"mrtools/mrtail/follow"
)

// hostSighting is what one host has found, or why it has not answered.
type hostSighting struct {
	sighting
	host string
	err  error
}

func (s hostSighting) errors() (faults []error) {
	h := &host{name: s.host}
	if s.err != nil {
		faults = append(faults, h.describe(noticeOf("", s.err)))
	}
	for _, fault := range s.Faults {
		faults = append(faults, h.describe(fault))
	}
	return faults
}

// lookAtAll measures or explains the sources of each host, and changes nothing.
func (c Config) lookAtAll(s *state, explain bool) ([]hostSighting, error) {
	if c.Hosts == "" {
		reader, err := c.openFiles(s)
		if err != nil {
			return nil, err
		}
		found, err := lookAt(reader, explain)
		return []hostSighting{{sighting: found, host: launch.Local}}, err
	}
	c.Map, c.Follow = "", false
	f, err := c.openFleet(s)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	sightings := make([]hostSighting, len(f.hosts))
	var looking sync.WaitGroup
	for i, h := range f.hosts {
		open, seen := f.opener(h), &sightings[i]
		looking.Go(func() {
			seen.host, seen.err = h.name, open()
			if seen.err == nil {
				seen.sighting, seen.err = wire.Ask[sighting](h.conn.link.Context(), h.conn.link, opLook, lookRequest{explain})
			}
			if seen.err != nil {
				_, seen.err = h.dropIfBroken(seen.err)
				h.failures++
			}
			h.absent, h.faults = seen.Absent, seen.Faults
		})
	}
	looking.Wait()
	f.judgeAbsent()
	for i, h := range f.hosts {
		sightings[i].Faults = h.faults
	}
	return sightings, nil
}

func lookAt(reader *follow.Reader, explain bool) (found sighting, err error) {
	if explain {
		found.Explanations, err = reader.Explain()
		if stopped, ok := errors.AsType[*follow.SourceError](err); ok {
			found.Faults, err = noticesOf(stopped), nil
		}
		return found, err
	}
	lags, err := reader.Measure()
	for _, lag := range lags {
		found.Lags = append(found.Lags, sentLag{lag.Name, lag.Offset, lag.Bytes})
		if lag.Err != nil {
			found.Faults = append(found.Faults, noticeOf(lag.Name, lag.Err))
		}
	}
	return found, err
}
