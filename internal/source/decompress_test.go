package source

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"

	"mrtools/internal/codec"
)

func TestABrokenConnectionIsNotDamage(t *testing.T) {
	broken := errors.New("the connection broke")
	for _, compression := range []codec.Codec{codec.Gzip, codec.Zstd} {
		content := make([]byte, 100_000)
		_, _ = rand.NewChaCha8([32]byte{}).Read(content)
		stored := compression.AppendMember(nil, content)[:50_000]
		for _, end := range []error{broken, io.EOF} {
			text, err := Decode(io.MultiReader(bytes.NewReader(stored), iotest.ErrReader(end)), Decoding{Terminator: '\n'})
			if err == nil {
				_, err = io.Copy(io.Discard, text)
				text.Close()
			}
			if errors.Is(err, broken) != errors.Is(end, broken) || IsBadData(err) == errors.Is(end, broken) {
				t.Errorf("%s that ends with %q gave %v", compression, end, err)
			}
		}
	}
}
