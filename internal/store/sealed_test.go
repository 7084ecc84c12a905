package store

import (
	"bytes"
	"strings"
	"testing"
)

var note = Sealed[Text]{Name: "note", Version: 1}

func FuzzSealedKeepsBytesAndNoticesDamage(f *testing.F) {
	f.Add("plain", uint(0), byte(1))
	f.Add("\xe9\"\\\n<\x00", uint(30), byte(4))
	f.Add("", uint(10), byte(0x20))
	f.Fuzz(func(t *testing.T, text string, at uint, flip byte) {
		data, err := note.Encode((*Text)(&text))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := note.Decode(data); err != nil || string(*got) != text {
			t.Fatalf("%q came back as %v, %v", text, got, err)
		}
		at %= uint(len(data))
		if _, err := note.Decode(data[:at]); err == nil {
			t.Fatalf("%q was accepted", data[:at])
		}
		data[at] ^= max(flip, 1)
		if _, err := note.Decode(data); err == nil {
			t.Fatalf("%q was accepted", data)
		}
	})
}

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
