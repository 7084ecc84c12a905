package aggregate

import "strconv"

// distinctCount needs no values: a list has one item for each.
type distinctCount struct{}

func newDistinctCount(Spec) listReader { return distinctCount{} }

func (distinctCount) begin(uint64)              {}
func (distinctCount) read(*Item, uint64) uint64 { return noMoreValues }

func (distinctCount) print(dst []byte, seen listProgress) []byte {
	return strconv.AppendUint(dst, seen.items, 10)
}
