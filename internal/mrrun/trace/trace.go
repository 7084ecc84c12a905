// Package trace writes a job's timeline, with a lane for each slot.
package trace

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"time"
)

// Span is one attempt at a task.
type Span struct {
	Host, Task, Phase, Input string
	Status                   string // as in the job log: "0" for success
	Attempt                  int
	Start, End               time.Duration // since the job began
	CPU                      time.Duration
	Read, Written            int64
}

// lane is attempts of one host that do not overlap, in order.
type lane struct {
	host  string
	slot  int // from 1
	spans []Span
}

// Write writes an SVG picture, or Trace Event JSON. It reorders spans.
func Write(w io.Writer, svg bool, spans []Span) error {
	out := bufio.NewWriter(w) // it keeps the first error
	if svg {
		writeSVG(out, lanesOf(spans))
	} else {
		writeEvents(out, lanesOf(spans))
	}
	return out.Flush()
}

// lanesOf gives each attempt the first slot of its host that is free, so a host has as many lanes as it had tasks at once.
func lanesOf(spans []Span) (lanes []lane) {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Start, b.Start)) })
	first := 0 // of the host's lanes
	for i, span := range spans {
		if i > 0 && span.Host != spans[i-1].Host {
			first = len(lanes)
		}
		slot := slices.IndexFunc(lanes[first:], func(l lane) bool { return l.spans[len(l.spans)-1].End <= span.Start })
		if slot < 0 {
			slot = len(lanes) - first
			lanes = append(lanes, lane{host: span.Host, slot: slot + 1})
		}
		lanes[first+slot].spans = append(lanes[first+slot].spans, span)
	}
	return lanes
}

// event is an element of the Trace Event format, in which a host is a process and a slot a thread. Times are in microseconds.
type event struct {
	Type     string    `json:"ph"`
	Name     string    `json:"name"`
	Category string    `json:"cat,omitempty"`
	Process  int       `json:"pid"`
	Thread   int       `json:"tid"`
	Start    int64     `json:"ts"`
	Duration int64     `json:"dur"`
	Args     eventArgs `json:"args"`
}

type eventArgs struct {
	Name    string  `json:"name,omitempty"`
	Input   string  `json:"input,omitempty"`
	Status  string  `json:"status,omitempty"`
	Attempt int     `json:"attempt,omitempty"`
	CPU     float64 `json:"cpu_seconds,omitempty"`
	Read    int64   `json:"bytes_in,omitempty"`
	Written int64   `json:"bytes_out,omitempty"`
}

func writeEvents(out *bufio.Writer, lanes []lane) {
	_, _ = out.WriteString(`{"traceEvents":[`)
	separator, process := "\n", 0
	emit := func(e event) {
		text, _ := json.Marshal(e) // it has only numbers and strings
		_, _ = out.WriteString(separator + string(text))
		separator = ",\n"
	}
	for _, l := range lanes {
		if l.slot == 1 {
			process++
			emit(event{Type: "M", Name: "process_name", Process: process, Args: eventArgs{Name: l.host}})
		}
		emit(event{Type: "M", Name: "thread_name", Process: process, Thread: l.slot, Args: eventArgs{Name: "slot " + strconv.Itoa(l.slot)}})
		for _, s := range l.spans {
			emit(event{
				Type: "X", Name: s.Task, Category: s.Phase, Process: process, Thread: l.slot,
				Start: s.Start.Microseconds(), Duration: s.End.Microseconds() - s.Start.Microseconds(),
				Args: eventArgs{Input: s.Input, Status: s.Status, Attempt: s.Attempt, CPU: s.CPU.Seconds(), Read: s.Read, Written: s.Written},
			})
		}
	}
	_, _ = out.WriteString("\n]}\n")
}
