package task

import (
	"cmp"
	"io"
	"math/rand/v2"
	"slices"
	"sort"

	"mrtools/internal/input"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/record"
)

// sampler draws keys from a map's output, each with a chance that goes with the size of its record. What it draws
// depends only on that output.
type sampler struct {
	random     *rand.Rand
	keys       [][]byte
	step, left int64 // bytes from one draw to the next, on average and now
	most       int
}

// The error of a bound is that of the draws, 1/sqrt(drawsPerPart) of a part, and that of their summary.
const (
	drawsPerPart = 1024
	keptPerPart  = 32
)

func newSampler(parts, seed int) *sampler {
	return &sampler{random: rand.New(rand.NewPCG(uint64(seed), 0)), step: 1, most: min(parts*drawsPerPart, 1<<17)}
}

func (s *sampler) add(size int, key func(byte) []byte) {
	const longest = 1 << 10 // a prefix is as good a bound
	var drawn []byte
	for s.left -= int64(size); s.left < 0; s.left += s.step/2 + 1 + s.random.Int64N(s.step) {
		if drawn == nil {
			whole := key('\n')
			drawn = append([]byte{}, whole[:min(len(whole), longest)]...)
		}
		if s.keys = append(s.keys, drawn); len(s.keys) == 2*s.most {
			for i := range s.most {
				s.keys[i] = s.keys[2*i+s.random.IntN(2)]
			}
			s.keys, s.step = s.keys[:s.most], 2*s.step
		}
	}
}

// summary returns evenly spaced keys, which share the output's size.
func (s *sampler) summary(size int64) (samples []job.Sample) {
	slices.SortFunc(s.keys, job.CompareKeys)
	kept, start := min(len(s.keys), s.most*keptPerPart/drawsPerPart), s.random.Float64()
	for i := range kept {
		share := size*int64(i+1)/int64(kept) - size*int64(i)/int64(kept)
		samples = append(samples, job.Sample{Key: s.keys[int((float64(i)+start)*float64(len(s.keys))/float64(kept))], Weight: share})
	}
	return samples
}

func (r *keyed) scatterByRange(b *buckets, bounds [][]byte) error {
	return r.eachLine(func(line []byte, key func(byte) []byte) {
		k := key('\n')
		b.add(sort.Search(len(bounds), func(i int) bool { return job.CompareKeys(k, bounds[i]) < 0 }), line)
	}, b.failure)
}

// Divide scatters the undivided output of a map, which has no header, once the bounds are known.
func (s *Site) Divide(side job.Kind, shuffled job.Shuffled, lines io.Reader, store func(part int, lines []byte) error) error {
	scatter := s.Spec.Stages[side][len(s.Spec.Stages[side])-1]
	r := &keyed{reader: input.FromLines("map output", lines, scatter.Input.Format, false)}
	defer r.reader.Close() //nolint:errcheck // it fails only for mapped files
	origin, err := r.reader.First()
	if err == nil && scatter.Key != "" {
		r.key, err = record.Headed("", scatter.Input.Format, shuffled.Headers[side]).ParseList(scatter.Key)
	}
	if err != nil {
		return err
	}
	origin.DeclareUnnamed(1) // each line is a record, even a blank one
	b := newBuckets(s.Spec.Parts, s.Budget/int64(2*s.Threads), store)
	return cmp.Or(r.scatterByRange(b, shuffled.Bounds), b.flush())
}
