package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/store"
)

// makers holds, by file name, how to make each data set. A file that exists is kept.
var makers = map[string]func() error{}

// generated adds a data set whose lines come from a generator seeded by the set's name.
// setUp returns the function that appends line number i, with its LF.
func generated(name string, lines int, setUp func(rng *rand.Rand) func(dst []byte, i int) []byte) {
	makers[name] = func() error {
		return store.Produce(name, func(w io.Writer) error {
			out := bufio.NewWriterSize(w, 1<<20)
			appendLine := setUp(rand.New(rand.NewPCG(xxhash.Sum64String(name), 1)))
			for i := range lines {
				_, _ = out.Write(appendLine(out.AvailableBuffer(), i)) // Flush reports the error
			}
			return out.Flush()
		})
	}
}

// derived adds a data set that a command makes from others, as the file or directory $1.
func derived(name, command string, sources ...string) {
	makers[name] = func() error {
		if err := makeData(sources...); err != nil {
			return err
		}
		_, err := execute(fmt.Sprintf(`set -- %s.new; rm -rf "$1"; %s; mv "$1" %[1]s; sync`, name, command), nil)
		return err
	}
}

func makeData(names ...string) error {
	for _, name := range names {
		if _, err := os.Stat(name); err == nil {
			continue
		}
		if makers[name] == nil {
			return fmt.Errorf("no data set is named %s", name)
		}
		fmt.Fprintln(os.Stderr, "bench: making", name)
		if err := makers[name](); err != nil {
			return err
		}
	}
	return nil
}

const lowerCase = "abcdefghijklmnopqrstuvwxyz"

func appendRandom(dst []byte, rng *rand.Rand, alphabet string, n int) []byte {
	for range n {
		dst = append(dst, alphabet[rng.IntN(len(alphabet))])
	}
	return dst
}

// vocabulary returns n random words of 2 to 10 letters.
func vocabulary(rng *rand.Rand, n int) []string {
	words := make([]string, n)
	for i := range words {
		words[i] = string(appendRandom(nil, rng, lowerCase, 2+rng.IntN(9)))
	}
	return words
}
