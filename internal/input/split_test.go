package input

import (
	"io"
	"strings"
	"testing"

	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

type textContent struct{ *strings.Reader }

func (c textContent) Length() (int64, error) { return c.Size(), nil }

func appendRecords(to *strings.Builder, r *Reader) error {
	return pipeline.Each(r, 1, func(block *record.Block) error { to.Write(block.Data); return nil })
}

// The splits of any input, read one by one, hold the records of the whole.
func FuzzCut(f *testing.F) {
	for _, text := range []string{"", "a\nb\nc", "\xef\xbb\xbft\r\nk\tv\r\n\n\xef\xbb\xbfa\r\n \n\x1f\x8bb\nc\rd", "\xff\xfea\x00\n\x00b\x00\n\x00"} {
		for mode := range uint8(8) {
			f.Add(text, mode%3, mode)
		}
	}
	f.Fuzz(func(t *testing.T, text string, block, mode uint8) {
		options := Options{Format: record.TSV, Header: mode&1 != 0, Raw: mode&2 != 0, Skip: int(mode >> 2 & 3)}
		var want, got strings.Builder
		if appendRecords(&want, FromStream("whole", strings.NewReader(text), options)) != nil {
			return
		}
		content := textContent{strings.NewReader(text)}
		for split, err := range Cut("whole", content, 1+int64(block), options) {
			if err == nil {
				err = appendRecords(&got, split.Open("split", io.NewSectionReader(content, split.From, split.To-split.From), options))
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if got.String() != want.String() {
			t.Errorf("got %q, want %q", &got, &want)
		}
	})
}
