package filter

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"

	"mrtools/internal/record"
)

func TestSingleBytesAreDecodedAsByCharmap(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for c := range 256 {
		text = append(append(text, strings.Repeat("a", rng.IntN(50))...), byte(c))
	}
	text = append(text, bytes.Repeat([]byte{0x80}, 2*record.BlockSize)...) // in some, it takes three bytes
	for _, from := range charmap.All {
		want, err := from.NewDecoder().Bytes(text)
		if err != nil {
			t.Fatal(err)
		}
		var got bytes.Buffer
		if err := convert(&got, bytes.NewReader(text), newDecoder(from)); err != nil || !bytes.Equal(got.Bytes(), want) {
			t.Errorf("%v: got %d bytes and %v, want %d", from, got.Len(), err, len(want))
		}
	}
	if _, isOurs := newDecoder(findEncoding("latin1")).(*byteDecoder); !isOurs {
		t.Error("latin1 takes the slow way")
	}
}
