package format

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"mrtools/internal/record"
)

func TestSinkKeepsOrderHoweverLinesArrive(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var lines []byte
	for _, width := range []int{1, 100, 3 * record.BlockSize, 7, 20 * record.BlockSize, 30} {
		for size := 0; size < 6*record.BlockSize; size += width + 3 {
			lines = append(append(lines, bytes.Repeat([]byte{'a' + byte(rng.IntN(26))}, width)...), "\tx\n"...)
		}
	}
	for _, longestWrite := range []int{500, 3 * record.BlockSize, len(lines)} {
		var out bytes.Buffer
		err := Output{Options: Options{To: csvName}, Format: record.TSV, Threads: 3}.Write(&out, func(w *Sink) (err error) {
			for rest := lines; len(rest) > 0 && err == nil; {
				piece := bytes.Clone(rest[:min(len(rest), 1+rng.IntN(longestWrite))])
				_, err = w.Write(piece)
				clear(piece) // a tool reuses its buffer at once
				rest = rest[len(piece):]
			}
			return err
		})
		if err != nil || !bytes.Equal(out.Bytes(), bytes.ReplaceAll(lines, []byte("\t"), []byte(","))) {
			t.Errorf("writes of up to %d bytes: wrong output, or %v", longestWrite, err)
		}
	}
}

func TestSinkStopsAToolWhoseOutputHasFailed(t *testing.T) {
	full := errors.New("full")
	closed, out := io.Pipe()
	_ = closed.CloseWithError(full)
	err := Output{Options: Options{To: csvName}, Format: record.TSV, Threads: 2}.Write(out, func(w *Sink) (err error) {
		for err == nil {
			_, err = io.WriteString(w, strings.Repeat("a\tb\n", 1000))
		}
		return err
	})
	if !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}
