//go:build !amd64 || purego

package expr

func readShort(data []byte, spans []Span, units, scales []int64, seen *shortSummary) {
	readShortPortable(data, spans, units, scales, seen)
}

// readLong leaves all long numbers to decimal.Parse.
func readLong([]byte, []Span, []int64, []int64) (bound uint64) { return 0 }
