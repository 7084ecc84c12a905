package mrjoin

import (
	"slices"
	"sync"
	"sync/atomic"

	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// splitter fills a side's parts from its input. Threads pack blocks into parcels, which are sent in order down
// every lane: a goroutine that writes the parts of one file.
type splitter struct {
	parts       parts
	lanes       []chan *parcel
	writing     sync.WaitGroup
	err         atomic.Pointer[error]
	next        uint64 // the ordinal of the next row
	spare       chan *parcel
	inLanes     sync.WaitGroup // the parcels that have been sent, and not yet written
	hasLongRows bool
	stop        func() // ends the lanes, and waits for them
}

// parcel is a copy of some rows, sorted by part.
type parcel struct {
	data  []byte // each row's text, and room for its ordinal
	rows  []packedRow
	ends  []uint32 // of each part's rows
	first uint64   // the ordinal of the row whose number is 0
	users atomic.Int32
}

type packedRow struct{ start, textLen, keyLen, number uint32 }

func newSplitter(parts parts, lanes int, firstOrdinal uint64) *splitter {
	const queued = 3
	s := &splitter{parts: parts, next: firstOrdinal, spare: make(chan *parcel, 2*queued+2*lanes)}
	for lane := range lanes {
		parcels := make(chan *parcel, queued)
		s.lanes = append(s.lanes, parcels)
		s.writing.Go(func() {
			for p := range parcels {
				if err := s.write(p, lane, lanes); err != nil {
					s.err.CompareAndSwap(nil, &err)
				}
				s.release(p)
				s.inLanes.Done()
			}
		})
	}
	s.stop = sync.OnceFunc(func() {
		for _, lane := range s.lanes {
			close(lane)
		}
		s.writing.Wait()
		s.spare = nil
	})
	return s
}

// pack may be called by many threads.
func (s *splitter) pack(list []row) (p *parcel) {
	select {
	case p = <-s.spare:
	default:
		p = &parcel{ends: make([]uint32, len(s.parts))}
	}
	var counts, sizes [maxFanOut]uint32
	for i := range list {
		part := s.parts.indexOf(list[i].hash)
		counts[part]++
		sizes[part] += uint32(len(list[i].text)) + ordinalSize
	}
	var count, size uint32
	for part := range p.ends { // from sizes to starts
		counts[part], count = count, count+counts[part]
		sizes[part], size = size, size+sizes[part]
		p.ends[part] = count
	}
	p.rows = slices.Grow(p.rows[:0], len(list))[:len(list)]
	p.data = slices.Grow(p.data[:0], int(size)+memory.Padding)[:size]
	for i := range list {
		r := &list[i]
		part := s.parts.indexOf(r.hash)
		packed := &p.rows[counts[part]]
		packed.start = sizes[part]
		packed.textLen = uint32(len(r.text))
		packed.keyLen = r.keyLen
		packed.number = uint32(i)
		copy(p.data[packed.start:], r.text)
		counts[part]++
		sizes[part] += packed.textLen + ordinalSize
	}
	return p
}

// send takes the parcels in order.
func (s *splitter) send(p *parcel) error {
	p.first, s.next = s.next, s.next+uint64(len(p.rows))
	p.users.Store(int32(len(s.lanes)))
	isLong := len(p.data) >= pipeline.Long
	s.inLanes.Add(len(s.lanes))
	for _, lane := range s.lanes {
		lane <- p
	}
	if isLong { // such parcels must not queue up
		s.hasLongRows = true
		s.inLanes.Wait()
	}
	return s.failure()
}

func (s *splitter) write(p *parcel, lane, lanes int) error {
	for part := lane; part < len(s.parts) && s.failure() == nil; part += lanes {
		rows := p.rows[:p.ends[part]]
		if part > 0 {
			rows = rows[p.ends[part-1]:]
		}
		for _, r := range rows {
			putOrdinal(p.data[r.start+r.textLen:], p.first+uint64(r.number))
		}
		for _, r := range rows {
			if err := s.parts[part].add(p.data[r.start:][:r.textLen+ordinalSize], r.keyLen); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *splitter) release(p *parcel) {
	if p.users.Add(-1) == 0 && cap(p.data) <= 4*record.BlockSize {
		select {
		case s.spare <- p:
		default:
		}
	}
}

func (s *splitter) failure() error {
	if err := s.err.Load(); err != nil {
		return *err
	}
	return nil
}

// close ends the parts.
func (s *splitter) close() error {
	s.stop()
	if s.failure() != nil {
		return s.failure()
	}
	return s.parts.close()
}
