package record

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func checkIndex(t *testing.T, table *Table, data []byte, separator, terminator byte) {
	t.Helper()
	starts, rows := []uint32{0}, []uint32{0}
	for i, c := range data {
		if c == terminator {
			rows = append(rows, uint32(len(starts)))
		}
		if c == terminator || c == separator {
			starts = append(starts, uint32(i+1))
		}
	}
	table.Index(data, separator, terminator)
	if !slices.Equal(table.Starts, starts) || !slices.Equal(table.Rows, rows) {
		t.Fatalf("wrong delimiters for %q and %q in %s", separator, terminator, Excerpt(data))
	}
	if lines, hasCR := CountLines(data, terminator); lines != len(rows)-1 || hasCR != slices.Contains(data, '\r') {
		t.Fatalf("counted %d lines and CR %v in %s", lines, hasCR, Excerpt(data))
	}
	gotStarts, gotRows := findDelimitersPortable(data, 0, separator, terminator, []uint32{0}, []uint32{0})
	if !slices.Equal(gotStarts, starts) || !slices.Equal(gotRows, rows) {
		t.Fatalf("wrong portable delimiters for %q and %q in %s", separator, terminator, Excerpt(data))
	}
}

func TestIndexFindsEveryDelimiter(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var table Table
	for range 1000 {
		pair := [][2]byte{{'\t', '\n'}, {'\n', '\n'}, {0xff, 0}, {',', 0x80}}[r.IntN(4)]
		data, sparseness := make([]byte, r.IntN(1<<r.IntN(17))), 1<<r.IntN(13)
		for i := range data {
			if data[i] = byte(r.Uint32()); data[i] == pair[0] || data[i] == pair[1] || data[i] == '\r' && r.IntN(sparseness) > 0 {
				data[i] = 'x'
			}
			if r.IntN(sparseness) == 0 {
				data[i] = pair[r.IntN(2)]
			}
		}
		checkIndex(t, &table, data, pair[0], pair[1])
	}
}

func FuzzIndex(f *testing.F) {
	f.Add([]byte("a\tb\n\n\t\t\n"), byte('\t'), byte('\n'))
	f.Add(make([]byte, 200), byte(1), byte(0))
	f.Fuzz(func(t *testing.T, data []byte, separator, terminator byte) {
		checkIndex(t, new(Table), data, separator, terminator)
	})
}

func TestMarkFindsEveryByteInRange(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	var got Bitmap
	for range 2000 {
		low := byte(r.Uint32())
		high := byte(min(255, int(low)+r.IntN(1<<r.IntN(8))))
		data := make([]byte, r.IntN(400))
		want := make(Bitmap, len(data)/64+1)
		for i := range data {
			if data[i] = byte(r.Uint32()); data[i] >= low && data[i] <= high {
				want[i/64] |= 1 << (i % 64)
			}
		}
		got.Mark(data, low, high)
		if !slices.Equal(got, want) {
			t.Fatalf("%d to %d in %v: got %x, want %x", low, high, data, got, want)
		}
	}
}

func FuzzReplaceAndIsPlainCSV(f *testing.F) {
	for _, odd := range []string{"", `"`, "\t", "\r", "\n,", "\n\n", "\n "} {
		for _, before := range []int{0, 30, 31, 32, 63, 70} {
			f.Add(strings.Repeat("a,\xe9,b\n", 20)[:before] + odd + "a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q")
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		data := []byte(text + "\n")
		if got, want := IsPlainCSV(data, ','), !regexp.MustCompile(`["\t\r]|(^|\n)[\x00- ,]`).Match(data); got != want {
			t.Errorf("plain is %v", got)
		}
		Replace(data, ',', '\t')
		if string(data) != strings.ReplaceAll(text, ",", "\t")+"\n" {
			t.Errorf("got %q", data)
		}
	})
}
