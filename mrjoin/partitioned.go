package mrjoin

import (
	"hash/maphash"
	"io"
	"math"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"mrtools/internal/extsort"
	"mrtools/internal/pipeline"
	"mrtools/internal/progress"
	"mrtools/internal/record"
)

// partitioned joins inputs whose RIGHT does not fit in memory. Both sides are cut into parts by hash,
// each pair of parts is joined into a run keyed by ordinal, and merging the runs restores LEFT's order.
type partitioned struct {
	*join
	spill *extsort.Spill
	right *splitter
}

func (j *join) newPartitioned() *partitioned {
	spill := extsort.NewSpill(j.Resources.TempDir)
	return &partitioned{j, spill, newSplitter(spill, maphash.MakeSeed(), j.Resources.Budget, firstRightOrdinal)}
}

// finish reads LEFT, once all of RIGHT is in its parts, and writes the join.
func (p *partitioned) finish(leftInput pipeline.Source, out io.Writer) error {
	if err := p.right.close(); err != nil {
		return err
	}
	left := newSplitter(p.spill, p.right.seed, p.Resources.Budget, 0)
	err := pipeline.Run(leftInput, p.Resources.Threads, func() pipeline.Work[rows] { return p.left.newParser().parse },
		func(_ *record.Block, r *rows) error { return left.addAll(r.list) })
	if err != nil {
		return err
	}
	if err := left.close(); err != nil {
		return err
	}
	progress.Phase("joining")
	runs, err := p.joinAll(left.parts, p.right.parts)
	if err != nil {
		return err
	}
	progress.Phase("merging")
	return extsort.Merge(extsort.Config{Resources: p.Resources.Share(2)}, runs, math.MaxInt, extsort.Lines(out, '\n'))
}

func (p *partitioned) joinAll(left, right []part) ([]extsort.Input, error) {
	runs := make([][]extsort.Input, len(left))
	threads := min(p.Resources.Threads, len(left))
	var taken atomic.Int64
	var joiners errgroup.Group
	for range threads {
		joiners.Go(func() error {
			w := &partJoiner{partitioned: p, budget: p.Resources.Budget / 2 / int64(threads)}
			defer w.table.release()
			for i := taken.Add(1) - 1; i < int64(len(left)); i = taken.Add(1) - 1 {
				w.runs = nil
				if err := w.joinParts(&left[i], &right[i], math.MaxInt64); err != nil {
					taken.Store(int64(len(left)))
					return err
				}
				runs[i] = w.runs
			}
			return nil
		})
	}
	err := joiners.Wait()
	return slices.Concat(runs...), err
}

// partJoiner is one thread's means to join pairs of parts.
type partJoiner struct {
	*partitioned
	budget  int64
	table   table
	probe   probe
	lines   []byte
	matched []uint64 // a bit for each row of LEFT, while RIGHT takes several tables
	runs    []extsort.Input
}

func (w *partJoiner) joinParts(left, right *part, parentCost int64) error {
	defer left.stream.Discard()
	defer right.stream.Discard()
	switch size := right.cost(); {
	case left.rows == 0 && !w.keepsRight, right.rows == 0 && !w.keepsLeft:
		return nil
	case size <= 2*w.budget || size > parentCost/10*9: // cutting again would not pay, or there is a hot key
		return w.joinInTurns(left, right)
	default:
		w.table.release()
		seed := maphash.MakeSeed()
		lefts, rights := newSplitter(w.spill, seed, w.budget, 0), newSplitter(w.spill, seed, w.budget, 0)
		if err := rights.resplit(right); err != nil {
			return err
		}
		if err := lefts.resplit(left); err != nil {
			return err
		}
		for i := range lefts.parts {
			if err := w.joinParts(&lefts.parts[i], &rights.parts[i], size); err != nil {
				return err
			}
		}
		return nil
	}
}

// joinInTurns fills the table with as much of right as fits, passes all of left by it, and repeats.
// The merge keeps the runs of the turns in order, and so the matches of each row.
func (w *partJoiner) joinInTurns(left, right *part) error {
	w.matched = w.matched[:0]
	w.table.clear()
	err := right.each(func(list []row) error {
		for i := range list {
			r := &list[i]
			if r.text = r.text[:len(r.text)+ordinalSize]; w.table.add(r) {
				continue
			}
			if w.table.count > 0 {
				if err := w.turn(left, false); err != nil {
					return err
				}
			}
			if !w.table.add(r) { // there is no table yet, or this one row is larger
				if err := w.table.reserve(max(w.budget, 2*cost(1, int64(len(r.text))))); err != nil {
					return err
				}
				w.table.add(r)
			}
		}
		return nil
	})
	if err == nil && w.table.region == nil {
		err = w.table.reserve(w.budget)
	}
	if err != nil {
		return err
	}
	return w.turn(left, true)
}

func (w *partJoiner) turn(left *part, last bool) error {
	defer w.table.clear()
	w.table.suffix = ordinalSize
	w.table.index()
	run, err := w.spill.WriteRecords(w.Resources.Budget, func(run *extsort.RunWriter) error {
		number := 0
		err := left.each(func(list []row) error {
			number += len(list)
			return w.joinRows(list, number-len(list), last, run)
		})
		if err != nil || !w.keepsRight {
			return err
		}
		return w.table.each(func(r *row, matched bool) error {
			if matched {
				return nil
			}
			w.lines = w.appendUnmatchedRight(w.lines[:0], r)
			return w.write(run, r)
		})
	})
	w.runs = append(w.runs, run)
	return err
}

func (w *partJoiner) joinRows(list []row, firstNumber int, last bool, run *extsort.RunWriter) error {
	for w.probe.start(list); !w.probe.done(); {
		left, number := &list[w.probe.at], firstNumber+w.probe.at
		var finished, found bool
		w.lines, finished, found = w.appendMatches(w.lines[:0], minExtent, &w.probe, &w.table)
		word, bit := number/64, uint64(1)<<(number%64)
		switch {
		case finished && last:
			w.lines = w.appendAlone(w.lines, left, found || word < len(w.matched) && w.matched[word]&bit != 0)
		case finished && found:
			w.matched = append(w.matched, make([]uint64, max(0, word+1-len(w.matched)))...)
			w.matched[word] |= bit
		}
		if err := w.write(run, left); err != nil {
			return err
		}
	}
	return nil
}

// write adds the lines at hand, if any, as one record with the ordinal of r.
func (w *partJoiner) write(run *extsort.RunWriter, r *row) error {
	if len(w.lines) == 0 {
		return nil
	}
	return run.Add(ordinalOf(r.text), w.lines[:len(w.lines)-1])
}
