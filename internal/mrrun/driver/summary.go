package driver

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/trace"
	"mrtools/internal/progress"
)

// summary is the totals of a job, for those who watch it.
type summary struct {
	job      *job.Job
	began    time.Time
	phases   [job.Kinds]phase
	slowest  trace.Span
	kept     int // tasks from an earlier run
	counters map[string]int64
	hosts    []string // a line for each
}

// phase is the tasks of one kind. Its times count every attempt, and its bytes only those that were accepted.
type phase struct {
	start, end, cpu        time.Duration
	read, written, largest int64
}

func (s *summary) addAttempt(kind job.Kind, span trace.Span) {
	p := &s.phases[kind]
	if p.end == 0 || span.Start < p.start {
		p.start = span.Start
	}
	p.end, p.cpu = max(p.end, span.End), p.cpu+span.CPU
	if span.Status == "0" && span.End-span.Start >= s.slowest.End-s.slowest.Start {
		s.slowest = span
	}
}

func (s *summary) addResult(kind job.Kind, result *job.Result) {
	p := &s.phases[kind]
	p.read += result.Read
	p.written += result.Output.Size
	p.largest = max(p.largest, result.Read)
	for name, amount := range result.Counters {
		s.counters[name] += amount
	}
}

// progress describes how far each kind of task has come.
func (s *summary) progress(tallies [job.Kinds]job.Tally, failures int) string {
	var phases []string
	for kind, tally := range tallies {
		if tally.Total > 0 {
			phases = append(phases, fmt.Sprintf("%v %d/%d", job.Kind(kind), tally.Finished, tally.Total))
		}
	}
	if failures > 0 {
		phases = append(phases, fmt.Sprintf("%d failed", failures))
	}
	return cmp.Or(strings.Join(phases, ", "), "no task") + fmt.Sprintf(" in %.1fs", time.Since(s.began).Seconds())
}

func (s *summary) text(tallies [job.Kinds]job.Tally) string {
	lines := []string{"finished " + s.progress(tallies, 0) + s.totals()}
	for kind, p := range s.phases {
		if p.end > 0 {
			lines = append(lines, fmt.Sprintf("%v: %.1fs, with %.1fs of CPU", job.Kind(kind), (p.end-p.start).Seconds(), p.cpu.Seconds()))
		}
	}
	if slow := s.slowest; slow.Task != "" {
		lines = append(lines, fmt.Sprintf("slowest: %s (%.80s), %.1fs on %s", slow.Task, slow.Input, (slow.End-slow.Start).Seconds(), hostName(slow.Host)))
	}
	if p, parts := s.phases[job.Reduce], tallies[job.Reduce].Total; p.read > 0 && parts > 1 {
		lines = append(lines, fmt.Sprintf("skew: the largest part has %s, %.2f times the mean", progress.Bytes(p.largest), float64(p.largest)*float64(parts)/float64(p.read)))
	}
	return strings.Join(slices.Concat(lines, s.hosts, listCounters(s.counters)), "\n  ")
}

func (s *summary) totals() (text string) {
	if s.kept > 0 {
		text = fmt.Sprintf(" (%d from an earlier run)", s.kept)
	}
	written := s.phases[job.Map].written + s.phases[job.With].written + s.phases[job.Each].written
	if s.job.Each == "" {
		text += "; read " + progress.Bytes(s.phases[job.Map].read+s.phases[job.With].read)
	}
	if s.job.Spec.Shuffles() {
		text += "; shuffled " + progress.Bytes(written)
		written = s.phases[job.Reduce].written
	}
	if s.job.Whole { // its output does not pass through the driver
		return text
	}
	return text + "; wrote " + progress.Bytes(written)
}

func listCounters(counters map[string]int64) (list []string) {
	for _, name := range slices.Sorted(maps.Keys(counters)) {
		list = append(list, fmt.Sprintf("%s=%d", name, counters[name]))
	}
	return list
}
