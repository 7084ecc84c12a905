package period

import "mrtools/internal/memory"

// No search that leaves a byte unread can prove a file to be in order: that byte may be in the last record of one log,
// which cat has joined to another. So the search does not bisect. It walks from each end of the file towards the period,
// and a stretch is left out only if two things hold:
//
//   - It is no longer than longestStep, so nothing longer can hide in it.
//   - At the pace of the stretch before it, it covers only 1/caution of the time that is left to the period. So the
//     end of a joined log hides in it only if that log has suddenly become about so many times thinner.
const (
	smallestSought = 16 * memory.MiB // a smaller log is read about as quickly as it is probed
	caution        = 32
)

func longestStep(size int64) int64 { return max(memory.MiB, size/250) }

// seeker finds the period in the records between two offsets.
type seeker struct {
	records, end int64
	probe        func(offset int64) (s sample, found bool)
}

// seek returns the offsets between which the records lie that are not before early, nor from late on.
func (s seeker) seek(early, late int64) (from, to int64) {
	from, to = s.records, s.end
	isInOrder := true
	if early > -always {
		from, isInOrder = s.walk(s.records, early, s.after)
	}
	if late < always && isInOrder {
		to, isInOrder = s.walk(s.end, -late+1, func(offset, step int64) (sample, bool) { return s.before(offset, step, from) })
	}
	if !isInOrder {
		return s.records, s.end
	}
	return from, max(from, to)
}

// walk returns the start of the last sample on its way whose times are all before a bound.
// next gives the sample that ends about a step further on.
func (s seeker) walk(offset, bound int64, next func(offset, step int64) (sample, bool)) (cut int64, isInOrder bool) {
	cut, latest := offset, int64(-always)
	for step := int64(sampleSize); ; {
		ahead, found := next(offset, step)
		isAdjacent := step == sampleSize
		passed, allowed := ahead.latest-latest, (bound+disorder-latest)/caution
		switch {
		case found && (ahead.isDisordered || ahead.earliest < latest-disorder):
			return cut, false
		case !isAdjacent && (!found || passed > allowed):
			step = max(step/2, sampleSize)
			continue
		case !found || ahead.latest >= bound:
			return cut, true
		case passed <= allowed/2:
			step *= 2
		case passed <= allowed:
			step = step * allowed / passed * 15 / 16 // a little short, as the time that is left shrinks
		}
		step = min(max(step, sampleSize), longestStep(s.end-s.records))
		cut, offset, latest = ahead.start, ahead.end, max(latest, ahead.latest)
	}
}

func (s seeker) after(offset, step int64) (sample, bool) {
	offset += step - sampleSize
	if offset < s.end {
		return s.probe(offset)
	}
	return sample{}, false
}

// before is for a walk backwards, as far as limit. It negates the times, so that they rise on the way.
func (s seeker) before(offset, step, limit int64) (sample, bool) {
	for ; offset-step >= limit; step *= 2 { // until it is past the start of a long record
		if behind, found := s.probe(offset - step); found && behind.start < offset {
			behind.earliest, behind.latest, behind.end = -behind.latest, -behind.earliest, behind.start
			return behind, true
		} else if step >= largestSample {
			break
		}
	}
	return sample{}, false
}
