//go:build !purego

package expr

import "golang.org/x/sys/cpu"

// readShort is readShortPortable.
func readShort(data []byte, spans []Span, units, scales []int64, seen *shortSummary) {
	done := 0
	if cpu.X86.HasAVX2 && len(spans) >= 4 {
		done = len(spans) &^ 3
		var lanes [3][4]int64
		readShortAVX2(data, spans[:done], units[:done], scales[:done], &lanes)
		for i := range 4 {
			*seen = shortSummary{seen.bound | uint64(lanes[0][i]), seen.anyScale | lanes[1][i], seen.everyScale & lanes[2][i]}
		}
	}
	readShortPortable(data, spans[done:], units[done:], scales[done:], seen)
}

// readShortAVX2 reads four numbers at a time, and leaves the fields of a summary for each of the four.
//
//go:noescape
func readShortAVX2(data []byte, spans []Span, units, scales []int64, lanes *[3][4]int64)

// readLong reads most of the plain numbers of 9 to 32 bytes among those that are not short, and returns their bound.
// What it leaves is for decimal.Parse, which is also its portable twin.
func readLong(data []byte, spans []Span, units, scales []int64) (bound uint64) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasBMI2 { // LZCNT came with them
		return 0
	}
	return readLongAVX2(data, spans, units, scales)
}

//go:noescape
func readLongAVX2(data []byte, spans []Span, units, scales []int64) (bound uint64)
