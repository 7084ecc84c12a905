package mrwindow

import (
	"bytes"
	"encoding/binary"
	"iter"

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

// gather makes a chunk of records in order, of which there must be some, and has it prepared.
func (f *feeder) gather(records iter.Seq2[[]byte, []byte]) *chunk {
	c := newChunk(f.program.Columns())
	var before []byte
	group := 0
	for sortKey, line := range records {
		m := tied
		if before == nil {
			c.firstKey, group = append(c.firstKey[:0], sortKey...), f.keys.groupLength(sortKey)
		} else if m = f.keys.compare(before, sortKey, group); m == nextKey {
			group = f.keys.groupLength(sortKey)
		}
		before = sortKey
		c.block.Data = append(append(c.block.Data, line...), '\n')
		c.rows, c.marks, c.places = append(c.rows, uint32(len(c.rows))), append(c.marks, m), append(c.places, placeOf(sortKey))
		if f.binder.usesTimes {
			c.times = append(c.times, cutTime(sortKey[group:]))
		}
	}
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
		m = f.keys.compare(f.lastKey, c.firstKey, f.keys.groupLength(f.lastKey))
	}
	c.markFirst(m)
	f.lastKey = append(f.lastKey[:0], c.lastKey...)
	return f.to.take(c)
}

// sort feeds an input of any order.
func (f *feeder) sort(resources memory.Resources) error {
	sorter := extsort.New(extsort.Config{Resources: resources})
	defer sorter.Close()
	err := pipeline.Run(f.files, resources.Threads, func() pipeline.Work[keyedBlock] { return f.newKeyMaker().fill },
		func(_ *record.Block, records *keyedBlock) error { return sorter.AddBatch(&records.Batch) })
	if err != nil {
		return err
	}
	progress.Phase("sorting")
	return extsort.DrainInto(sorter, func(records extsort.Records) *chunk { return f.gather(records.All()) }, f.pass)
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
			records.chunk = f.gather(records.All())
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
