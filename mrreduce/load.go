package mrreduce

import (
	"strings"

	"mrtools/internal/collect"
	"mrtools/internal/expr"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/mrreduce/live"
)

// loader brings an input into collectors: its records (records.go) or, under --merge, its partial lines
// (partials.go).
type loader struct {
	*query
	fields  *fields // nil under --merge
	names   inputNames
	threads int
	extent  timeExtent // under --fill
	events  live.EventTimes
}

func newLoader(q *query, first *record.Origin, threads int) (l *loader, err error) {
	l = &loader{query: q, threads: threads}
	if q.Merge {
		if l.names, err = namesInPartials(q, first); err != nil {
			return nil, err
		}
		keyNames := strings.Split(l.names.keys, string([]byte{q.plan.Separator}))
		isName := func(item string, position int) bool {
			return position < len(keyNames) && strings.EqualFold(keyNames[position], item)
		}
		if err := q.settleKeyOrder(isName, widthInPartials(keyNames)); err != nil {
			return nil, err
		}
		return l, q.expandRanges(widthInPartials(l.names.fields))
	}
	program, err := expr.Compile(q.Expressions, first)
	if err != nil {
		return nil, err
	}
	isName := func(item string, _ int) bool { return first.Has(item) }
	if err := q.settleKeyOrder(isName, widthInRecords(program, first)); err != nil {
		return nil, err
	}
	if err := q.expandRanges(widthInRecords(program, first)); err != nil {
		return nil, err
	}
	if l.fields, err = findFields(q, first, program); err != nil {
		return nil, err
	}
	l.names = l.fields.names(q, first)
	if q.Command != "" && q.Input.Header && first.IsNamed() {
		l.names.record = recordNames(program, first)
	}
	return l, nil
}

// blockLoader is one thread's way to bring a block into its table.
type blockLoader = pipeline.Work[blockSummary]

// blockSummary is what the ordered stage must know of a block.
type blockSummary struct {
	keys   keyRange  // under --sorted
	times  timeRange // under --fill
	events live.EventTimes
}

func (l *loader) forTable(table *collect.Table) blockLoader {
	if l.Merge {
		return newPartialLoader(l, table)
	}
	return newRecordLoader(l, table)
}

// followsEvents reports whether event time closes windows.
func (l *loader) followsEvents() bool { return l.plan.Windowed && l.isLive() }

func (l *loader) takeEvents() (events live.EventTimes) {
	events, l.events = l.events, events
	return events
}

// baseOrdinal is the place in the input of a block's first row.
func baseOrdinal(block *record.Block) uint64 {
	const rowBits = 30 // a block that follows a very long line may be as long
	return uint64(block.Seq)<<rowBits + 2
}

// collect loads all of source. It calls loaded, if that is not nil, as each block is done, in order.
func (l *loader) collect(source pipeline.Source, collector *collect.Collector, loaded func()) error {
	order := orderCheck{loader: l}
	newWork := func() blockLoader { return l.forTable(collector.NewTable()) }
	return pipeline.Run(source, l.threads, newWork, func(block *record.Block, summary *blockSummary) error {
		l.events.Follow(summary.events)
		l.extent.include(block, &summary.times)
		if err := order.follow(block, &summary.keys); err != nil || loaded == nil {
			return err
		}
		loaded()
		return nil
	})
}
