//go:build !purego

package vector

import "golang.org/x/sys/cpu"

const lanes = 8

// addVectors takes the first values, as far as that is faster than taking each.
func (t *Totals) addVectors(values []int64) (rest []int64) {
	whole := len(values) &^ (lanes - 1)
	if whole == 0 || !cpu.X86.HasAVX512F {
		return values
	}
	var each [3][lanes]int64
	totalsAVX512(&each, values[:whole])
	for i := range lanes {
		t.Sum += each[0][i]
		t.Least = min(t.Least, each[1][i])
		t.Greatest = max(t.Greatest, each[2][i])
	}
	return values[whole:]
}

//go:noescape
func totalsAVX512(each *[3][lanes]int64, values []int64)
