package collect

import (
	"bytes"
	"slices"
	"testing"

	"mrtools/internal/aggregate"
)

func FuzzKeys(f *testing.F) {
	for _, seed := range [][2]string{{"a", "a,"}, {"a,b", "a!"}, {"a\x00", "a,\x01"}, {"", ","}, {"a,,", "a,\x00"},
		{"long,-,\xac,,key,\x02\x01\x03,more", "long,-,\xac,,key,\x03,and,more"}} {
		f.Add([]byte(seed[0]), []byte(seed[1]))
	}
	f.Fuzz(func(t *testing.T, a, b []byte) {
		keys := aggregate.Keys{Separator: ',', Keyed: true}
		x, y := appendSortable(&keys, nil, a), appendSortable(&keys, nil, b)
		want := slices.CompareFunc(bytes.Split(a, []byte(",")), bytes.Split(b, []byte(",")), bytes.Compare)
		if keys.Compare(a, b) != want || bytes.Compare(x, y) != want || bytes.HasPrefix(y, x) != (want == 0) || !bytes.Equal(appendPlain(&keys, nil, x), a) {
			t.Fatalf("%q and %q become %q and %q", a, b, x, y)
		}
	})
}
