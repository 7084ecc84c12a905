package mrreduce

import (
	"mrtools/internal/aggregate"
	"mrtools/internal/collect"
	"mrtools/internal/expr"
	"mrtools/internal/record"
	"mrtools/internal/vector"
	"mrtools/mrreduce/live"
)

// recordLoader turns blocks into batches for a table. A record enters a batch only once all of its
// numbers and its time have been read, so one that is skipped counts nowhere.
type recordLoader struct {
	*loader
	scanner *scanner
	table   *collect.Table
	keys    *packer
	coder   *keyCoder
	missed  []uint32 // the rows whose keys the table asks for
	texts   []*packer
	times   *timeReader // nil if there are no windows
	batch   aggregate.Batch
}

func newRecordLoader(shared *loader, table *collect.Table) blockLoader {
	f := shared.fields
	l := &recordLoader{loader: shared, scanner: newScanner(f), table: table}
	l.keys = newPacker(l.scanner, f.keys, table, !l.plan.Windowed && !l.Sorted)
	l.coder = newKeyCoder(f.keys)
	for i, c := range f.texts {
		l.texts = append(l.texts, newPacker(l.scanner, c, table, table.TakesIntegers(i)))
	}
	l.batch.Texts = make([]expr.Texts, len(f.texts))
	l.batch.Numbers = make([]expr.Numbers, len(f.numbers))
	if l.plan.Windowed {
		l.times = newTimeReader(l.query, l.scanner)
	}
	return l.load
}

func (l *recordLoader) load(block *record.Block, summary *blockSummary) error {
	order := &summary.keys
	order.reset()
	summary.times, summary.events = timeRange{}, live.EventTimes{}
	l.batch.Base = baseOrdinal(block)
	add := func(b *aggregate.Batch) error {
		if l.Sorted {
			for i, row := range b.Rows {
				if err := order.extend(l.loader, block, int(row), b.Keys.At(i)); err != nil {
					return err
				}
			}
		}
		if l.Fill {
			summary.times.include(b)
		}
		if l.followsEvents() {
			noteEvents(&summary.events, b, l.Horizon())
		}
		return l.table.Add(b)
	}
	err := l.scanner.eachBatch(block, func(rows []uint32) error {
		l.fill(rows)
		if l.times == nil && !l.Sorted && l.table.TakesCodes() {
			if codes, ok := l.coder.codesOf(block.Vectors, rows); ok {
				return l.table.AddCoded(&l.batch, codes, l.keysAt)
			}
		}
		l.batch.Keys = l.keys.texts(rows)
		if l.times != nil {
			return l.times.enterBuckets(&l.batch, add)
		}
		return add(&l.batch)
	})
	if err != nil {
		return l.explain(err)
	}
	return nil
}

// keysAt returns the keys at some indexes of the batch.
func (l *recordLoader) keysAt(indexes []uint32) expr.Texts {
	return l.keys.texts(vector.Gather(vector.Resize(&l.missed, len(indexes)), l.batch.Rows, indexes))
}

// fill gives the batch all but its keys.
func (l *recordLoader) fill(rows []uint32) {
	b := &l.batch
	b.Rows = rows
	for i, packer := range l.texts {
		b.Texts[i] = packer.texts(rows)
	}
	for i, handle := range l.fields.numbers {
		b.Numbers[i] = *l.scanner.evaluator.Numbers(handle)
	}
	for _, field := range l.fields.mayBeTimes {
		if !field.kind.HoldsTimes() {
			continue
		}
		if b.Written == nil {
			b.Written = make([]expr.Texts, len(b.Numbers))
		}
		b.Written[field.input] = *l.scanner.evaluator.Texts(field.texts)
	}
}
