package period

import (
	"slices"

	"mrtools/internal/memory"
)

// smallestSought is the size below which a log is read as quickly as it is probed.
const smallestSought = memory.MiB

// seeker gathers samples of one log.
type seeker struct {
	*log
	samples []sample // by their starts
}

// seek returns the offsets between which the records lie that are not before early, nor from late on.
func (l *log) seek(early, late int64) (from, to int64) {
	if l.end-l.records < smallestSought {
		return l.records, l.end
	}
	const evenProbes = 16
	s := &seeker{log: l}
	for i := range int64(evenProbes) {
		s.add(l.records + (l.end-l.records)/evenProbes*i)
	}
	s.probeAround(l.records)
	s.probeAround(l.end)
	isEarly := func(s sample) bool { return s.latest < early }
	isNotLate := func(s sample) bool { return s.earliest < late }
	if s.isInOrder() {
		from, _ = s.bisect(isEarly)
		_, to = s.bisect(isNotLate)
		s.probeAround(from)
		s.probeAround(to)
		s.probeGaps(early, late)
	}
	if !s.isInOrder() {
		return l.records, l.end
	}
	return from, max(from, to)
}

func (s *seeker) add(offset int64) (found bool) {
	at := func(start int64) (int, bool) {
		return slices.BinarySearchFunc(s.samples, start, func(s sample, start int64) int { return int(s.start - start) })
	}
	if next, _ := at(offset); next > 0 && offset < s.samples[next-1].end {
		return false // it has been seen
	}
	sample, found := s.probe(offset)
	place, isKnown := at(sample.start)
	if found && !isKnown {
		s.samples = slices.Insert(s.samples, place, sample)
	}
	return found && !isKnown
}

// probeAround probes at doubling distances from an offset. Where cat has joined two logs the times fall back.
// Even probes miss that if one of the logs is short, or if they overlap little; then it is near an end, or matters only near a cut.
func (s *seeker) probeAround(offset int64) {
	for distance := int64(sampleSize); distance < s.end-s.records; distance *= 2 {
		for _, at := range [...]int64{offset - distance, offset + distance} {
			if at >= s.records && at < s.end {
				s.add(at)
			}
		}
	}
}

// probeGaps probes where much time lies between two samples, since a thin log can cover hours in a few bytes.
// The nearer a gap is to a bound, the less it takes to hide a record of the period.
func (s *seeker) probeGaps(early, late int64) {
	const probes = 80
	tried := map[int64]bool{}
	for range probes {
		widest, middle := 0.0, int64(-1)
		for i := 1; i < len(s.samples); i++ {
			before, after := s.samples[i-1], s.samples[i]
			distanceTo := func(bound int64) int64 { return max(before.latest-bound, bound-after.earliest, 0) }
			gap, at := after.earliest-before.latest, max(before.end, (before.end+after.start-sampleSize)/2)
			width := float64(gap) / float64(disorder+min(distanceTo(early), distanceTo(late)))
			if gap > disorder && at < after.start && !tried[at] && width > widest {
				widest, middle = width, at
			}
		}
		if middle < 0 {
			return
		}
		tried[middle] = true
		s.add(middle)
	}
}

// bisect returns the starts of two samples that are close together, of which only the first passes a test. The start
// or the end of the log stands in where there is no such sample.
func (s *seeker) bisect(passes func(sample) bool) (before, after int64) {
	for {
		before, after = s.records, s.end
		unseen := s.records // from here up to after
		for _, sample := range s.samples {
			if !passes(sample) {
				after = sample.start
				break
			}
			before, unseen = sample.start, sample.end
		}
		if after-unseen <= sampleSize || !s.add(unseen+(after-unseen)/2) {
			return before, after
		}
	}
}

func (s *seeker) isInOrder() bool {
	for i, later := range s.samples {
		isAfterLater := func(earlier sample) bool {
			return earlier.end <= later.start && earlier.latest > later.earliest+disorder
		}
		if later.isDisordered || slices.ContainsFunc(s.samples[:i], isAfterLater) {
			return false
		}
	}
	return true
}
