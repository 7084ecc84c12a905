package input

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"mrtools/internal/clitest"
	"mrtools/internal/codec"
	"mrtools/internal/record"
)

func TestManySmallFilesAreReadAsTheyAreInTheirTurn(t *testing.T) {
	clitest.ForSeeds(t, 8, func(t *testing.T, r *rand.Rand) {
		text := func(letter string) string {
			line := strings.Repeat(letter, 1+r.IntN(90)) + "\n"
			return strings.Repeat(line, []int{0, 1, 5, 50, 1000}[r.IntN(5)]) + letter
		}
		texts, stored := make([]string, 300), make([]string, 300)
		for i := range texts {
			texts[i] = text(string(rune('a' + i%26)))
			stored[i] = []string{texts[i], texts[i], utf8Mark + texts[i], packed(codec.Gzip, texts[i])}[r.IntN(4)]
		}
		reader := openFiles(t, Options{Format: record.TSV, Threads: 1 + r.IntN(8)}, stored...)
		reader.FilesAhead = r.IntN(3)
		for range 10 {
			i := r.IntN(len(texts))
			texts[i] = text("changed")
			if err := os.WriteFile(reader.inputs[i].Path, []byte(texts[i]), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		gone := len(texts) - 1 - r.IntN(20)
		if err := os.Remove(reader.inputs[gone].Path); err != nil {
			t.Fatal(err)
		}
		var want strings.Builder
		for _, text := range texts[:gone] {
			want.WriteString(naiveListing(text, 0))
		}
		if got, err := listing(t, reader); got != want.String() || !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("got %d bytes of %d, and %v", len(got), want.Len(), err)
		}
	})
}
