package key

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"

	"mrtools/internal/hint"
	"mrtools/internal/record"
)

// CompareJoined returns the key order of two keys whose fields are joined by a separator. It agrees
// with the order of their encodings, for callers that only compare neighbours.
func CompareJoined(a, b []byte, separator byte) int {
	i, common := 0, min(len(a), len(b))
	for i+8 <= common && binary.LittleEndian.Uint64(a[i:]) == binary.LittleEndian.Uint64(b[i:]) {
		i += 8
	}
	for i < common && a[i] == b[i] {
		i++
	}
	switch {
	case i == common:
		return cmp.Compare(len(a), len(b))
	case a[i] == separator:
		return -1
	case b[i] == separator:
		return 1
	}
	return cmp.Compare(a[i], b[i])
}

// SortCommand returns the mrsort command that puts an input in the key order of the given columns.
func SortCommand(origin *record.Origin, columns []int) string {
	words := []string{"mrsort"}
	if origin.IsNamed() {
		words = append(words, "-H")
	}
	if origin.Format.Blanks {
		words = append(words, "-w", "-b")
	} else if origin.Format.Separator != '\t' {
		words = append(words, "-t"+hint.Quote(string([]byte{origin.Format.Separator})))
	}
	for _, column := range columns {
		words = append(words, fmt.Sprintf("-k%d,%[1]d", column+1))
	}
	return strings.Join(words, " ")
}
