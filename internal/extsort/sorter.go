package extsort

import (
	"io"
	"math"

	"mrtools/internal/memory"
	"mrtools/internal/progress"
	"mrtools/internal/spool"
)

// Config is how to sort or merge, and with what.
type Config struct {
	Order
	memory.Resources
}

// Sorter takes records in any order and gives them back sorted. It is not safe for concurrent use.
type Sorter struct {
	config Config
	staged Batch // of Add

	// Entries grow from the bottom of the region and bytes from the top, so no mix of the two can touch
	// more than the budget. The spare entries must fit between them.
	region  []byte
	warmer  memory.Warmer
	entries []entry
	top     int
	bytes   int // of the records, wherever they are
	varying varying
	spans   memory.Spans

	delivery delivery
	spill    *spool.File
	runs     []Input
}

// New returns an empty sorter, which the caller must close.
func New(config Config) *Sorter {
	return &Sorter{config: config, varying: noBits, spill: spool.NewSpill(config.TempDir), delivery: delivery{Config: config}}
}

// Add copies a record into the sorter. A key that is a slice of the value is stored once.
func (s *Sorter) Add(key, value []byte) error {
	s.staged.Add(key, value)
	if s.staged.Size() < 64*memory.KiB {
		return nil
	}
	return s.addStaged()
}

func (s *Sorter) addStaged() error {
	defer s.staged.Reset()
	return s.add(&s.staged)
}

// AddBatch copies a batch's records into the sorter.
func (s *Sorter) AddBatch(b *Batch) error {
	if err := s.addStaged(); err != nil {
		return err
	}
	return s.add(b)
}

func (s *Sorter) add(b *Batch) error {
	if b.Len() == 0 {
		return nil
	}
	if err := s.reserveRegion(); err != nil {
		return err
	}
	if !s.fits(b) {
		if err := s.spillRun(); err != nil {
			return err
		}
	}
	if !s.fits(b) { // larger than the budget by itself, so it is sorted where it lies
		s.entries = make([]entry, 0, withSpare(b.Len()))
		s.point(b, b.keyBuffer(), b.data)
		return s.spillRun()
	}
	data := b.data
	if !b.lasting {
		data = s.keep(data)
	}
	keys := data
	if len(b.keys) > 0 {
		keys = s.keep(b.keys)
	}
	s.point(b, keys, data)
	s.warmer.Reach(s.region, entrySize*len(s.entries), len(s.region)-s.top)
	return nil
}

func (s *Sorter) reserveRegion() (err error) {
	if s.region == nil {
		s.region, err = memory.ReserveUpTo(s.config.Budget)
		s.empty()
	}
	return err
}

func (s *Sorter) empty() {
	s.entries, s.top = memory.View[entry](s.region)[:0], len(s.region)-memory.Padding
	s.bytes, s.varying = 0, noBits
	s.spans.Reset()
}

func withSpare(entries int) int { return entries + entries/spareShare }

func (s *Sorter) fits(b *Batch) bool {
	count, copied := len(s.entries)+b.Len(), len(b.keys)
	if !b.lasting {
		copied += len(b.data)
	}
	return entrySize*withSpare(count)+copied <= s.top && count <= math.MaxInt32
}

func (s *Sorter) keep(data []byte) []byte {
	s.top -= len(data)
	return s.region[s.top:][:copy(s.region[s.top:], data)]
}

func (s *Sorter) point(b *Batch, keys, data []byte) {
	count := len(s.entries)
	s.entries = s.entries[:count+b.Len()]
	s.varying = s.varying.join(fillEntries(s.entries[count:], b.items, keys, data, s.config.flip(keySide), &s.spans))
	for i := range b.items {
		s.bytes += int(max(b.items[i].valueLen, b.items[i].keyLen)) + 1
	}
}

// Spilled reports whether any records have gone to disk.
func (s *Sorter) Spilled() bool { return len(s.runs) > 0 }

func (s *Sorter) spillRun() error {
	if len(s.entries) == 0 {
		return nil
	}
	run, err := WriteRun(s.spill, s.config.Budget, s.flush)
	if err == nil {
		s.runs = append(s.runs, run)
	}
	return err
}

// flush sorts what is in memory into sink.
func (s *Sorter) flush(sink Sink) error {
	count := len(s.entries)
	if count == 0 {
		return nil
	}
	defer s.empty()
	p := planner{Order: s.config.Order, leafSize: leafSize(s.bytes, count, s.config.Budget)}
	return memory.Guard(func() error {
		leaves := p.plan(group{entries: s.entries}, s.entries[count:withSpare(count)], s.varying, s.config.Threads)
		if len(leaves) == 1 { // a thread would take longer to start
			return s.delivery.write(s.delivery.prepare(&leaves[0], sink), sink)
		}
		return s.delivery.run(func() (leaf, error) {
			if len(leaves) == 0 {
				return nil, io.EOF
			}
			next := &leaves[0]
			leaves = leaves[1:]
			return next, nil
		}, sink)
	})
}

// leafSize returns how many records of the average size make a leaf.
// Each thread has a few leaves under way, on top of the budget, so a small budget gets small ones.
func leafSize(bytes, count int, budget int64) int {
	const leafBytes = pieceSize * 2 / 3
	records := min(leafBytes/(bytes/count+1), 6<<10)
	if budget < 16*memory.MiB {
		records /= 3
	}
	return max(records, 16)
}

func (g *group) sorted(b *leafBuffer) []entry { return b.sort(g.entries, g.at) }
func (g *group) delivered()                   {}

// Drain passes all records to sink, in order, and leaves the sorter empty.
func (s *Sorter) Drain(sink Sink) error {
	if err := s.addStaged(); err != nil {
		return err
	}
	if !s.Spilled() {
		return s.flush(sink)
	}
	if err := s.spillRun(); err != nil {
		return err
	}
	s.releaseRegion() // the merge has the budget now
	progress.Phase("merging")
	defer s.Close()
	return s.delivery.merge(s.runs, math.MaxInt, sink)
}

func (s *Sorter) releaseRegion() {
	s.warmer.Release(s.region)
	s.region, s.entries = nil, nil
}

// Close frees the sorter's memory and its spill file.
func (s *Sorter) Close() {
	s.releaseRegion()
	s.spill.Close()
	s.runs = nil
}
