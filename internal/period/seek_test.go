package period

import (
	"flag"
	"math"
	"math/rand/v2"
	"sort"
	"testing"

	"mrtools/internal/memory"
)

var seeds = flag.Int("seeds", 1000, "how many files of joined logs to try")

const lineSize = 128

// modelLog is one machine's log, which is never written out, so that it can have any size.
type modelLog struct {
	lines          int64
	start, seconds float64
	swing, phase   float64 // of its pace over a day: at 0.8, nights are nine times thinner than days
	jitter         int64   // by which a record may be early, in seconds
}

func (l modelLog) timeOf(line int64) (steady, written int64) {
	const perDay = 2 * math.Pi / 86400
	passed := l.seconds * float64(line) / float64(l.lines)
	steady = int64(l.start + passed + l.swing*(math.Sin(passed*perDay+l.phase)-math.Sin(l.phase))/perDay)
	return steady, steady - int64(uint64(line)*0x9e3779b97f4a7c15>>40)%(l.jitter+1)
}

// joined is a file that cat has made.
type joined []modelLog

func (j joined) size() (bytes int64) {
	for _, l := range j {
		bytes += l.lines * lineSize
	}
	return bytes
}

func (j joined) timeOf(line int64) int64 {
	for ; line >= j[0].lines; j = j[1:] {
		line -= j[0].lines
	}
	_, written := j[0].timeOf(line)
	return written
}

// seek returns the lines that are to be read for a period, and the bytes that it has probed.
func (j joined) seek(since, until int64) (from, to, probed int64) {
	size := j.size()
	from, to = seeker{end: size, probe: func(offset int64) (sample, bool) {
		first, end := (offset+lineSize-1)/lineSize, min(offset+sampleSize, size)/lineSize
		s := sample{start: first * lineSize, end: end * lineSize, earliest: always, latest: -always}
		for line := first; line < end; line++ {
			s.add(j.timeOf(line))
		}
		probed += sampleSize
		return s, first < end
	}}.seek(since-disorder, until+1+disorder)
	return from / lineSize, to / lineSize, probed
}

// lost returns the most bytes of one log, in a row, that are in a period and are not read for it.
func (j joined) lost(since, until int64) (most int64) {
	from, to, _ := j.seek(since, until)
	for _, l := range j {
		reaching := func(bound int64) int64 {
			return int64(sort.Search(int(l.lines), func(line int) bool { steady, _ := l.timeOf(int64(line)); return steady >= bound }))
		}
		first, end := reaching(since), reaching(until+l.jitter)
		most = max(most, min(end, from)-first, end-max(first, to))
		from, to = from-l.lines, to-l.lines
	}
	return most * lineSize
}

// between draws a number whose order of magnitude is as likely to be any.
func between(r *rand.Rand, least, most float64) float64 {
	return least * math.Pow(most/least, r.Float64())
}

func randomLog(r *rand.Rand, leastBytes float64) modelLog {
	return modelLog{
		lines: int64(between(r, leastBytes, 20*memory.GiB) / lineSize), start: 1.8e9, seconds: between(r, 600, 30*86400),
		swing: []float64{0, 0.5, 0.8}[r.IntN(3)], phase: 7 * r.Float64(), jitter: []int64{0, 5, 299}[r.IntN(3)],
	}
}

func TestNoJoinOfTwoLogsFoolsTheProbes(t *testing.T) {
	for seed := range uint64(*seeds) {
		r := rand.New(rand.NewPCG(seed, 1))
		j := joined{randomLog(r, smallestSought), randomLog(r, lineSize)}
		r.Shuffle(2, func(a, b int) { j[a], j[b] = j[b], j[a] })
		if r.IntN(3) == 0 { // twins behind one balancer have the same pace, which hides their join best
			j[1].seconds = j[0].seconds * float64(j[1].lines) / float64(j[0].lines)
			j[1].seconds = min(j[1].seconds, 400*86400)
		}
		end, _ := j[0].timeOf(j[0].lines - 1)
		overlap := between(r, 1, 2*(j[0].seconds+j[1].seconds))
		j[1].start = float64(end) - overlap
		// The periods that are easiest to get wrong take only the end of the first log, or the start of the second.
		near, length := int64(between(r, 1, overlap+1)), int64(between(r, 1, 86400))
		for _, since := range []int64{end - near, int64(j[1].start) + near - length, end - r.Int64N(int64(overlap))} {
			if lost := j.lost(since, since+length); lost > 0 {
				t.Errorf("seed %d: %+v loses %d bytes of the %d seconds from %d", seed, j, lost, length, since)
			}
		}
	}
}

func TestNoLongStretchHidesBetweenTheProbes(t *testing.T) {
	for seed := range uint64(*seeds / 10) {
		r := rand.New(rand.NewPCG(seed, 2))
		before, after := randomLog(r, smallestSought), randomLog(r, smallestSought)
		end, _ := before.timeOf(before.lines)
		after.start = float64(end)
		limit := longestStep(joined{before, after}.size() * 101 / 100)
		stray := modelLog{lines: limit/lineSize + 1, start: before.start + (r.Float64()*3-1)*(before.seconds+after.seconds), seconds: 60}
		if j, since := (joined{before, stray, after}), int64(stray.start); j.lost(since, since+61) > 0 {
			t.Errorf("seed %d: %+v loses its second part", seed, j)
		}
	}
}

func TestProbesReadLittleOfAnOrderedLog(t *testing.T) {
	for seed := range uint64(*seeds / 10) {
		r := rand.New(rand.NewPCG(seed, 3))
		l := randomLog(r, memory.GiB)
		l.seconds = between(r, 10*86400, 400*86400)
		since, _ := l.timeOf(r.Int64N(l.lines))
		if from, to, probed := (joined{l}).seek(since, since+900); (to-from)*lineSize+probed > l.lines*lineSize*15/1000 {
			t.Errorf("seed %d: of %+v, %d bytes are probed and %d lines read", seed, l, probed, to-from)
		}
	}
}
