package mrjoin

import (
	"errors"
	"io"
	"math"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"mrtools/internal/extsort"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/progress"
	"mrtools/internal/record"
	"mrtools/internal/spool"
)

// partitioned joins inputs whose RIGHT does not fit in memory. Both sides are cut into parts by hash,
// each pair of parts is joined into a run keyed by ordinal, and merging the runs restores LEFT's order.
type partitioned struct {
	*join
	spills []*spool.File
	right  *splitter
	marks  marks // if not nil, there are no runs
}

// maxSpills is how many files are written side by side. The system lets only one thread at a time write to each.
const maxSpills = 8

func (j *join) newPartitioned() *partitioned {
	p := &partitioned{join: j}
	for range min(j.Resources.Threads, maxSpills) {
		p.spills = append(p.spills, spool.NewSpill(j.Resources.TempDir))
	}
	p.right = newSplitter(newParts(j.Resources.Budget, p.spills...), len(p.spills), firstRightOrdinal)
	return p
}

func (p *partitioned) close() {
	p.right.stop()
	extsort.OnThreads(len(p.spills), func(i int) { p.spills[i].Close() }) // freeing their pages takes a while
}

// finish reads LEFT, once all of RIGHT is in its parts, and writes the join.
func (p *partitioned) finish(leftInput pipeline.Source, out io.Writer) error {
	if err := p.right.close(); err != nil {
		return err
	}
	left := newSplitter(newParts(p.Resources.Budget, p.spills...), len(p.spills), 0)
	defer left.stop()
	type leftBlock struct {
		rows
		parcel *parcel
	}
	err := pipeline.Run(leftInput, p.Resources.Threads, func() pipeline.Work[leftBlock] {
		parser := p.left.newParser()
		if p.leftAgain != nil {
			parser = p.left.newKeyParser()
		}
		return func(block *record.Block, b *leftBlock) error {
			err := parser.parse(block, &b.rows)
			b.parcel = left.pack(b.list)
			return err
		}
	}, func(_ *record.Block, b *leftBlock) error { return left.send(b.parcel) })
	if err != nil {
		return err
	}
	if err := left.close(); err != nil {
		return err
	}
	if p.filters && p.leftAgain != nil && int64(left.next/8) < p.Resources.Budget/8 {
		p.marks = make(marks, left.next/64+1)
	}
	progress.Phase("joining")
	runs, err := p.joinAll(left.parts, p.right.parts, left.hasLongRows || p.right.hasLongRows)
	if err != nil {
		return err
	}
	progress.Phase("merging")
	if p.marks != nil {
		return p.rereadMarked(p.marks, left.next, out)
	}
	merge := func(sink extsort.Sink) error {
		return extsort.Merge(extsort.Config{Resources: p.Resources.Share(2)}, runs, math.MaxInt, sink)
	}
	if p.leftAgain != nil {
		return p.reread(merge, out)
	}
	return merge(extsort.Lines(out, '\n'))
}

func (p *partitioned) joinAll(left, right parts, hasLongRows bool) ([]extsort.Input, error) {
	runs, costs := make([][]extsort.Input, len(left)), make([]int64, len(right))
	for i := range right {
		costs[i] = right[i].cost()
	}
	slices.Sort(costs)
	// More threads would have tables too small for the parts.
	budget := p.Resources.Budget / 4 * 3
	threads := min(p.Resources.Threads, len(left), max(2, int(budget/(costs[len(costs)*9/10]+memory.MiB))))
	if hasLongRows { // each thread would hold its own copies
		threads = 1
	}
	var taken atomic.Int64
	var joiners errgroup.Group
	for range threads {
		joiners.Go(func() error {
			w := &partJoiner{partitioned: p, budget: budget / int64(threads), hasher: newHasher()}
			w.table.suffix = ordinalSize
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
	hasher  *hasher
	table   table
	slots   []slot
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
		h := newHasher()
		lefts := newParts(w.budget, left.spill)
		rights := newParts(w.budget, left.spill)
		if err := rights.resplit(right, h); err != nil {
			return err
		}
		if err := lefts.resplit(left, h); err != nil {
			return err
		}
		for i := range lefts {
			if err := w.joinParts(&lefts[i], &rights[i], size); err != nil {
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
	err := right.each(w.hasher, func(list []row) error {
		if w.add(list) {
			return nil
		}
		if w.table.count > 0 {
			if err := w.turn(left, false); err != nil || w.add(list) {
				return err
			}
		}
		// There is no table yet, or these rows are larger than it.
		var size int64
		for i := range list {
			size += int64(w.table.sizeOf(&list[i], false))
		}
		if err := w.table.reserve(max(w.budget, 2*cost(len(list), size))); err != nil || w.add(list) {
			return err
		}
		return errors.New("there is not enough memory for a row")
	})
	if err == nil && w.table.region == nil {
		err = w.table.reserve(w.budget)
	}
	if err != nil {
		return err
	}
	return w.turn(left, true)
}

// add reports false if there is no room for the rows.
func (w *partJoiner) add(list []row) (ok bool) {
	if w.slots, ok = w.table.store(w.slots[:0], list, false); ok {
		w.table.add(w.slots)
	}
	return ok
}

func (w *partJoiner) turn(left *part, last bool) error {
	defer w.table.clear()
	w.table.index(1)
	if w.marks != nil {
		return left.each(w.hasher, w.markRows)
	}
	// The more runs there will be, the less of the merge's budget each may take.
	run, err := extsort.WriteRecords(left.spill, w.Resources.Budget*32/int64(len(w.right.parts)), func(run *extsort.RunWriter) error {
		number := 0
		err := left.each(w.hasher, func(list []row) error {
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

func (w *partJoiner) markRows(list []row) error {
	for w.probe.start(list); !w.probe.done(); {
		left := &list[w.probe.at]
		if _, _, found := w.appendMatches(nil, 0, &w.probe, &w.table); found {
			w.marks.set(ordinalValue(ordinalOf(left.text)))
		}
	}
	return nil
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
