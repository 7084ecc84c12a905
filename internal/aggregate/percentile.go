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

func newMedian(Spec) listReader { return &percentile{share: decimal.New(5, 1)} }

func newPercentile(spec Spec) listReader {
	share, _ := percentileShare(spec.Op)
	return &percentile{share: share}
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

	index     uint64
	part      decimal.Number // of the way from the value at index to the next
	low, high decimal.Number
}

func (p *percentile) AppendIndexes(indexes []uint64, count uint64) []uint64 {
	index, _ := percentilePlace(p.share, count)
	return append(indexes, index, index+1)
}

func (p *percentile) begin(count uint64) {
	p.index, p.part = percentilePlace(p.share, count)
	p.low, p.high = decimal.Number{}, decimal.Number{}
}

func (p *percentile) read(next *Item, start uint64) (wanted uint64) {
	for i, value := range [...]*decimal.Number{&p.low, &p.high} {
		if at := p.index + uint64(i); at >= start+next.Count {
			return at
		} else if at >= start {
			*value, _ = decimal.FromOrdered(next.Value)
		}
	}
	return noMoreValues
}

func (p *percentile) print(dst []byte, seen listProgress) []byte {
	if seen.values == 0 {
		return dst
	}
	return p.low.Add(p.high.Sub(p.low).Mul(p.part)).Append(dst)
}
