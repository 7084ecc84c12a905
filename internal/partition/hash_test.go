package partition

import (
	"slices"
	"testing"

	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// The sums are XXH64 with seed 0.
func TestHashIsPinned(t *testing.T) {
	for key, sum := range map[string]uint64{
		"":    0xef46db3751d8e999,
		"a":   0xd24ec4f1a98c6e5b,
		"abc": 0x44bc2cf5ad770999,
	} {
		for _, parts := range []int{1, 7, 16, 300, MaxParts} {
			if got, want := Of([]byte(key), parts), int(sum%uint64(parts)); got != want {
				t.Errorf("Of(%q, %d) = %d, want %d", key, parts, got, want)
			}
		}
	}
}

func TestKeyFieldsAreJoinedByTab(t *testing.T) {
	var table record.Table
	table.Scan(&record.Block{Origin: record.MadeUnnamed(','), Data: slices.Grow([]byte("a,b,c\n"), memory.Padding)}, 0)
	for key, list := range map[string]schema.List{
		"b":    {{First: 1, End: 2}},
		"c\ta": {{First: 2, End: 3}, {First: 0, End: 1}},
		"a\tb": {{First: 0, End: 2}},
		"b\tc": {{First: 1, End: schema.Open}},
	} {
		hasher := Hasher{Key: list, Parts: MaxParts}
		if got, want := hasher.Part(&table, 0), Of([]byte(key), MaxParts); got != want {
			t.Errorf("fields %v are in part %d, but %q is in %d", list, got, key, want)
		}
	}
}
