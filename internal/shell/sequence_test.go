package shell

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
)

func runSequence(dir string, texts ...string) (string, error) {
	var out strings.Builder
	s := NewSequence(Joiner{Out: &out, HasHeaders: true}, len(texts), chunkSize)
	for _, text := range texts {
		s.Start(func(ctx context.Context, stdout *os.File) error {
			return Command{Text: text, Dir: dir, Stdout: stdout}.Run(ctx)
		})
	}
	err := s.Wait()
	return out.String(), err
}

func TestSequenceKeepsTheOrderOfStarting(t *testing.T) {
	const afterSecond = "until [ -e second ]; do sleep 0.01; done; "
	if out, err := runSequence(t.TempDir(), afterSecond+`printf 'h\n1'`, `printf 'h\n2\n'; touch second`); out != "h\n1\n2\n" || err != nil {
		t.Errorf("got %q, %v", out, err)
	}
	_, err := runSequence(t.TempDir(), afterSecond+"exit 3", "touch second; exit 4", "yes")
	if failure, ok := errors.AsType[*StatusError](err); !ok || failure.Status != 3 {
		t.Errorf("got %v", err)
	}
}
