package store

import (
	"bytes"
	"strings"
	"testing"
)

func FuzzLinesBack(f *testing.F) {
	f.Add("a\nb\nc", uint8(0), uint8(1))
	f.Add(strings.Repeat("x", 5000)+"\n\n"+strings.Repeat("y", 3000), uint8(9), uint8(2))
	f.Fuzz(func(t *testing.T, text string, start, n uint8) {
		from, count := min(int(start), len(text)), int(n)+1
		want := len(text)
		for left := count; want > from; want-- {
			if text[want-1] == '\n' {
				if left--; left == 0 {
					break
				}
			}
		}
		got, err := LinesBack(bytes.NewReader([]byte(text)), int64(from), int64(len(text)), int64(count))
		if err != nil || got != int64(want) {
			t.Fatalf("got %d, %v; want %d", got, err, want)
		}
	})
}
