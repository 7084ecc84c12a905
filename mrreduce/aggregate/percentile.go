package aggregate

import (
	"strings"

	"mrtools/internal/decimal"
)

// percentileShare returns the share of the values that lie below a percentile such as p99.9.
func percentileShare(name string) (share decimal.Number, ok bool) {
	digits, ok := strings.CutPrefix(name, "p")
	units, scale, isNumber := decimal.ParseSmall([]byte(digits))
	share = decimal.New(units, scale+2)
	return share, ok && isNumber && digits[0] != '-' && share.Compare(decimal.New(1, 0)) <= 0
}

func layoutPercentile(p *Plan, spec Spec) column {
	share, ok := percentileShare(spec.Op)
	if !ok { // the median
		share = decimal.New(5, 1)
	}
	tally := p.place(cellID{"tally", spec.Field}, 1, func(at int) cell { return tallyCell{countCell{at}} })
	return column{
		lane:      indexOf(&p.lanes, lane{numberLane, indexOf(&p.NumberFields, spec.Field), tally}),
		newReader: func() laneReader { return &percentile{share: share, tally: tally} },
		appendIndexes: func(indexes []uint64, count uint64) []uint64 {
			index, _ := percentilePlace(share, count)
			return append(indexes, index, index+1)
		},
	}
}

// percentilePlace follows R's type 7: a percentile stands at (count - 1) × share among the sorted values,
// counting from 0.
func percentilePlace(share decimal.Number, count uint64) (index uint64, part decimal.Number) {
	place := share.Mul(decimal.New(int64(count)-1, 0))
	whole, _ := place.Floor()
	return uint64(whole), place.Sub(decimal.New(whole, 0))
}

type percentile struct {
	share decimal.Number
	tally int

	index     uint64
	part      decimal.Number // of the way from the value at index to the next
	low, high decimal.Number
}

func (p *percentile) begin(state cellView) {
	p.index, p.part = percentilePlace(p.share, *state.word(p.tally))
	p.low, p.high = decimal.Number{}, decimal.Number{}
}

func (p *percentile) read(next *item, start uint64) (wanted uint64) {
	for i, value := range [...]*decimal.Number{&p.low, &p.high} {
		if at := p.index + uint64(i); at >= start+next.count {
			return at
		} else if at >= start {
			*value, _ = decimal.FromOrdered(next.value)
		}
	}
	return noMoreValues
}

func (p *percentile) print(dst []byte, seen laneProgress) []byte {
	if seen.values == 0 {
		return dst
	}
	return p.low.Add(p.high.Sub(p.low).Mul(p.part)).Append(dst)
}

// tallyCell counts the values of a lane, so that percentiles can be picked as those stream by. It is
// filled from the lane itself and never stored, so the two cannot disagree.
type tallyCell struct{ countCell }

func (tallyCell) add(*storage, []uint32, *Batch) {}

func (c tallyCell) encode(dst []byte, state cellView, portable bool) []byte {
	if portable {
		return dst
	}
	return c.countCell.encode(dst, state, portable)
}

func (c tallyCell) merge(state cellView, src *decoder, ordinal uint64) {
	if ordinal == 0 {
		c.countCell.merge(state, src, ordinal)
	}
}
