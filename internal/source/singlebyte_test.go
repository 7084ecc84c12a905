package source

import (
	"bytes"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/charmap"
)

func TestSingleBytesAreDecodedAsByCharmap(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var text, every []byte
	for c := range 256 {
		text, every = append(append(text, strings.Repeat("a", rng.IntN(50))...), byte(c)), append(every, byte(c))
	}
	text = append(text, bytes.Repeat([]byte{0x80}, 2*decodedAtOnce)...) // in some, it takes three bytes
	for _, from := range charmap.All {
		characters, _ := from.NewDecoder().Bytes(every)
		want, err := from.NewDecoder().Bytes(text)
		if err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(&byteReader{source: iotest.DataErrReader(bytes.NewReader(text)), decoder: newByteDecoder(bytes.Runes(characters))})
		if err != nil || !bytes.Equal(got, want) {
			t.Errorf("%v: got %d bytes and %v, want %d", from, len(got), err, len(want))
		}
	}
}

func TestAReplacementIsFoundWhereverReadsEnd(t *testing.T) {
	const text = "\x00\x01\x02\x01\x00\x03\x01\x00\x01"
	for size := 1; size <= len(text); size++ {
		inTwoReads := io.MultiReader(strings.NewReader(text[:size]), strings.NewReader(text[size:]))
		check := newByteReader(inTwoReads, []rune("a\n\uffe5\ufffd"), "gbk")
		_, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, check, make([]byte, size))
		if err == nil || err.Error() != "line 3 has bytes that are not gbk" {
			t.Errorf("in reads of %d bytes: %v", size, err)
		}
	}
}
