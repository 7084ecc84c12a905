package mrwindow

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"

	"mrtools/internal/extsort"
	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/progress"
	"mrtools/internal/record"
)

// feeder gives the first consumer its chunks, and marks where they meet.
type feeder struct {
	*job
	to      consumer
	lastKey []byte // nil before the first chunk
}

// gather makes a chunk of so many records in order, at least one, and has it prepared.
func (f *feeder) gather(count int, records iter.Seq2[[]byte, []byte]) *chunk {
	c := newChunk(f.program.Columns())
	rows := resize(c.rows, count)
	marks := resize(c.marks, count)
	places := resize(c.places, count)
	lines := c.block.Data
	if f.binder.usesTimes {
		c.times = resize(c.times, count)
	}
	var before []byte
	row, group := 0, 0
	for sortKey, line := range records {
		m := compareKeys(before, sortKey, group)
		if row == 0 {
			c.firstKey, m = slices.Grow(append(c.firstKey[:0], sortKey...), memory.Padding), tied
		}
		if m == nextKey || row == 0 {
			group = f.keys.groupLength(sortKey)
		}
		if len(c.times) > 0 {
			c.times[row] = cutTime(sortKey[group:])
		}
		rows[row] = uint32(row)
		marks[row] = m
		places[row] = placeOf(sortKey)
		lines = append(append(lines, line...), '\n')
		before = sortKey
		row++
	}
	c.rows = rows
	c.marks = marks
	c.places = places
	c.block.Data = lines
	c.lastKey = append(c.lastKey[:0], before...)
	f.to.prepare(c)
	return c
}

func placeOf(sortKey []byte) place {
	return place(binary.BigEndian.Uint64(sortKey[len(sortKey)-placeSize:]))
}

// pass takes the chunks in order.
func (f *feeder) pass(c *chunk) error {
	m := nextKey
	if f.lastKey != nil {
		m = compareKeys(f.lastKey, c.firstKey, f.keys.groupLength(f.lastKey))
	}
	c.markFirst(m)
	f.lastKey = slices.Grow(append(f.lastKey[:0], c.lastKey...), memory.Padding)
	return f.to.take(c)
}

// sort feeds an input of any order.
func (f *feeder) sort(resources memory.Resources) error {
	load := f.loadAll
	if f.binder.top != nil {
		resources, load = f.topShares().sorter, f.loadTop
	}
	sorter := extsort.New(extsort.Config{Resources: resources})
	defer sorter.Close()
	if err := load(sorter); err != nil {
		return err
	}
	progress.Phase("sorting")
	return extsort.DrainInto(sorter, func(records extsort.Records) *chunk { return f.gather(records.Len(), records.All()) }, f.pass)
}

func (f *feeder) loadAll(sorter *extsort.Sorter) error {
	return pipeline.Run(f.files, f.Resources.Threads, func() pipeline.Work[keyedBlock] { return f.newKeyMaker().fill },
		func(_ *record.Block, records *keyedBlock) error { return sorter.AddBatch(&records.Batch) })
}

func (f *feeder) loadTop(sorter *extsort.Sorter) error {
	sieve := f.binder.top.newSieve(f.topShares().sieve.Budget)
	err := pipeline.Run(f.files, f.Resources.Threads, func() pipeline.Work[keyedBlock] { return f.newTopMaker().fill },
		func(_ *record.Block, records *keyedBlock) error { return sieve.pass(records, sorter) })
	sieve.table.Release()
	if err != nil {
		return err
	}
	return f.binder.top.finishGroups()
}

// stream feeds an input that must be in order already.
func (f *feeder) stream(threads int) error {
	newWork := func() pipeline.Work[keyedBlock] {
		maker := f.newKeyMaker()
		return func(block *record.Block, records *keyedBlock) error {
			records.chunk = nil
			if err := maker.fill(block, records); err != nil || records.Len() == 0 {
				return err
			}
			var before []byte
			for sortKey := range records.All() {
				if bytes.Compare(before, sortKey) > 0 {
					return f.disorder(sortKey)
				}
				before = sortKey
			}
			records.chunk = f.gather(records.Len(), records.All())
			return nil
		}
	}
	return pipeline.Run(f.files, threads, newWork, func(_ *record.Block, records *keyedBlock) error {
		c := records.chunk
		if c == nil {
			return nil
		} else if bytes.Compare(f.lastKey, c.firstKey) > 0 {
			return f.disorder(c.firstKey)
		}
		return f.pass(c)
	})
}

func (f *feeder) disorder(sortKey []byte) error {
	at := placeOf(sortKey)
	return &record.Error{File: f.files.origin(at).Name, Line: at.line(),
		Err: hint.Errorf("leave out --sorted", "the input is not in order of -k and --order: this record belongs before the one above it")}
}
