package key

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"mrtools/internal/record"
	"mrtools/internal/shell"
)

// CompareJoined returns the key order of two keys whose fields are joined by a separator. It agrees
// with the order of their encodings, for callers that only compare neighbours.
func CompareJoined(a, b []byte, separator byte) int {
	order := bytes.Compare(a, b)
	if order == 0 {
		return 0
	}
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == separator:
			return -1
		case b[i] == separator:
			return 1
		default:
			return order
		}
	}
	return cmp.Compare(len(a), len(b))
}

// SortCommand returns the mrsort command that puts an input in the key order of the given columns.
func SortCommand(origin *record.Origin, columns []int) string {
	words := []string{"mrsort"}
	if origin.Header != nil {
		words = append(words, "-H")
	}
	if origin.Format.Blanks {
		words = append(words, "-w", "-b")
	} else if origin.Format.Separator != '\t' {
		words = append(words, "-t"+shell.Quote(string([]byte{origin.Format.Separator})))
	}
	for _, column := range columns {
		words = append(words, fmt.Sprintf("-k%d,%[1]d", column+1))
	}
	return strings.Join(words, " ")
}
