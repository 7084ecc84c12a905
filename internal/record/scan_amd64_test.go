//go:build !purego

package record

import "testing"

func TestOlderProcessors(t *testing.T) {
	for _, feature := range []*bool{&hasAVX512, &hasAVX2} {
		defer func(had bool) { *feature = had }(*feature)
		*feature = false
		TestIndexFindsEveryDelimiter(t)
		TestMarkFindsEveryByteInRange(t)
	}
}
