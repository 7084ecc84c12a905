package sealed

import (
	"testing"
)

var note = Format[Text]{Name: "note", Version: 1}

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
