package partial

import (
	"bytes"
	"testing"

	"mrtools/internal/aggregate"
)

func FuzzPartialLine(f *testing.F) {
	f.Add([]byte("key\tmore"), []byte("\x00\x01"), uint(7), byte(1))
	f.Add([]byte(""), []byte("\x00"), uint(12), byte(0x40))
	f.Fuzz(func(t *testing.T, fields, piece []byte, at uint, flip byte) {
		partials := NewFormat(aggregate.Keys{Separator: '\t', Keyed: true, Windowed: true}, "options")
		key, piece := append(aggregate.AppendWindow(nil, -1), fields...), append([]byte{aggregate.HeadTag}, piece...)
		line := bytes.TrimSuffix(partials.AppendLine(nil, key, piece), []byte("\n"))
		for _, flip := range []byte{0, flip} {
			line[at%uint(len(line))] ^= flip
			gotKey, gotPiece, err := partials.NewReader().Parse(line)
			if err == nil && (!bytes.Equal(gotKey, key) || !bytes.Equal(gotPiece, piece)) || err != nil && flip == 0 {
				t.Fatalf("%q reads as %q, %q, %v", line, gotKey, gotPiece, err)
			}
		}
	})
}
