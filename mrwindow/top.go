package mrwindow

import (
	"math/bits"
	"slices"

	"mrtools/internal/aggregate"
	"mrtools/internal/aggregate/arena"
	"mrtools/internal/aggregate/hashtable"
	"mrtools/internal/expr"
	"mrtools/internal/extsort"
	"mrtools/internal/key"
	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// A filter such as rank()<=3 keeps few records of each key, and no function before it needs the others, apart from
// lead and group_OP. So a sieve leaves out most of those before the sort, and group_OP gets its records there too.
// The filter itself still decides on all that pass.

// topPlan is such a filter.
type topPlan struct {
	count   int
	isDense bool
	groups  []*earlyGrouper
}

// topShares divides the budget while the records are read, when the stages hold nothing.
type topShares struct{ sieve, sorter, groups memory.Resources }

func (c *Config) topShares() topShares {
	const leastForSorter = 8 * memory.MiB // it gets few records, but with less it would merge them many times
	s := topShares{sieve: c.Resources.Share(3), sorter: c.Resources.Share(3), groups: c.Resources}
	s.sorter.Budget = min(s.sorter.Budget, max(s.sorter.Budget/2, leastForSorter))
	s.groups.Budget -= s.sieve.Budget + s.sorter.Budget
	return s
}

// mostPlaces bounds the count, since the sieve holds that many values for each key.
const mostPlaces = 256

// needAllRecords is told of each call that cannot do without the later records of a key.
func (b *binder) needAllRecords(call *expr.Call) { b.needsAll = b.needsAll || call.Stage == 0 }

// findTop returns nil unless records can be left out before the sort.
func (b *binder) findTop(limit expr.Limit) *topPlan {
	how, isRanking := b.rankings[limit.Column]
	switch {
	case !isRanking || limit.Most == 0 || limit.Most > mostPlaces:
	case b.streams() || b.Order == "" || b.needsAll:
	case b.Input.Skips != nil: // a record that is skipped later would have taken a place
	default:
		return &topPlan{count: limit.Most, isDense: how == denseRank}
	}
	return nil
}

// orderStart is the first 16 bytes of what --order makes of a record, inverted. So a record that comes earlier has one
// that is no less, and the zeros of a new key are less than any.
type orderStart struct{ high, low uint64 }

func newOrderStart(keys []byte, from, to int) orderStart {
	high, low := key.Words(keys, from, min(to-from, key.Short))
	return orderStart{^bits.ReverseBytes64(high), ^bits.ReverseBytes64(low)}
}

func (a orderStart) less(b orderStart) bool {
	return a.high < b.high || a.high == b.high && a.low < b.low
}

// sieve remembers the greatest orderStarts of each key. When it is full it forgets all, and so lets more pass.
type sieve struct {
	*topPlan
	table hashtable.Table
	limit int
	found []uint32
}

func (t *topPlan) newSieve(budget int64) *sieve {
	limit := int(min(budget, memory.GiB))
	return &sieve{topPlan: t, table: hashtable.Table{Width: 2 * t.count, Rows: arena.New(limit)}, limit: limit}
}

// pass gives the sorter those records that may be among the first of their keys.
func (s *sieve) pass(records *keyedBlock, sorter *extsort.Sorter) error {
	for from := 0; from < records.Len(); from += aggregate.BatchRows {
		groups := records.groups[from:min(from+aggregate.BatchRows, records.Len())]
		if s.table.Size(len(groups)) > s.limit {
			s.table.Reset()
		}
		s.found = resize(s.found, len(groups))
		s.table.Find(s.found, records.keys, groups)
		for i, row := range s.found {
			best := memory.View[orderStart](s.table.Rows.Bytes[8*int(row):][:16*s.count])
			if start := records.orderStarts[from+i]; !start.less(best[len(best)-1]) {
				s.insert(best, start)
				if err := sorter.Add(records.Record(from + i)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *sieve) insert(best []orderStart, start orderStart) {
	if s.isDense && slices.Contains(best, start) {
		return
	}
	at := len(best) - 1
	for ; at > 0 && best[at-1].less(start); at-- {
		best[at] = best[at-1]
	}
	best[at] = start
}

// earlyGrouper is group_OP on all records, before the sieve. Its keys are those of the sort, and so in the same order.
type earlyGrouper struct {
	groupResults
	idle chan *groupTable
}

// Each table comes to hold most keys, and one that overflows costs far more than threads that take turns do.
const leastBudgetOfTable = 32 * memory.MiB

func (t *topPlan) newEarlyGrouper(call *groupCall, resources memory.Resources) *earlyGrouper {
	tables := min(max(int(resources.Budget/leastBudgetOfTable), 1), resources.Threads)
	g := &earlyGrouper{newGroupResults(call, resources, tables), make(chan *groupTable, tables)}
	for range tables {
		g.idle <- &groupTable{groupCall: call, table: g.collector.NewTable()}
	}
	t.groups = append(t.groups, g)
	return g
}

// add may be called by several threads.
func (g *earlyGrouper) add(rows []uint32, keys expr.Texts, columns []expr.Column) error {
	t := <-g.idle
	defer func() { g.idle <- t }()
	t.batch.Base, t.batch.Rows, t.batch.Keys = 1, rows, keys
	return t.add(columns)
}

// finishGroups follows the last record.
func (t *topPlan) finishGroups() error {
	for _, g := range t.groups {
		if err := g.drain(func(_, result string) { g.results.PushBack(result) }); err != nil {
			return err
		}
		g.collector.Close()
	}
	return nil
}

// topMaker is a keyMaker that also prepares the records for the sieve, and gives them to each group_OP.
type topMaker struct {
	*keyMaker
	arguments expr.StageEvaluator
}

func (j *job) newTopMaker() *topMaker {
	m := &topMaker{keyMaker: j.newKeyMaker(), arguments: j.program.NewStageEvaluator(0)}
	m.arguments.Hidden = make([]expr.Column, j.program.Columns())
	return m
}

func (m *topMaker) fill(block *record.Block, result *keyedBlock) error {
	if err := m.keyMaker.fill(block, result); err != nil {
		return err
	}
	rows := m.chosen // each has a record, since none may be skipped
	result.groups = resize(result.groups, len(rows))
	result.orderStarts = resize(result.orderStarts, len(rows))
	from := 0
	for i, row := range rows {
		end, groupEnd := int(m.ends[row]), from+m.keys.groupLength(result.keys[from:])
		result.groups[i] = expr.Span{From: uint32(from), To: uint32(groupEnd)}
		result.orderStarts[i] = newOrderStart(result.keys, groupEnd, end-placeSize)
		from = end
	}
	for groups := result.groups; len(rows) > 0 && len(m.binder.top.groups) > 0; {
		var kept []uint32
		var err error
		if kept, rows, err = m.arguments.Run(&m.table, rows); err != nil {
			return err
		}
		if err := m.addToGroups(kept, expr.Texts{Data: result.keys, Spans: groups[:len(kept)]}); err != nil {
			return err
		}
		groups = groups[len(kept):]
	}
	return nil
}

func (m *topMaker) addToGroups(rows []uint32, keys expr.Texts) error {
	columns := m.arguments.Hidden
	for i := range columns {
		columns[i].Reset()
	}
	if err := m.arguments.StoreArguments(rows); err != nil {
		return err
	}
	for _, g := range m.binder.top.groups {
		if err := g.add(rows, keys, columns); err != nil {
			return err
		}
	}
	return nil
}
