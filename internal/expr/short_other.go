//go:build !amd64 || purego

package expr

func readShort(data []byte, spans []Span, units, scales []int64, seen *shortSummary) {
	readShortPortable(data, spans, units, scales, seen)
}
