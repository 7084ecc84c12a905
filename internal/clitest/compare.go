package clitest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"
)

// ForSeeds runs a property as count subtests, each with a generator seeded by its name; fewer under -short.
func ForSeeds(t *testing.T, count int, property func(*testing.T, *rand.Rand)) {
	t.Helper()
	if testing.Short() {
		count = max(2, count/8)
	}
	for seed := range count {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			property(t, rand.New(rand.NewPCG(xxhash.Sum64String(t.Name()), 1)))
		})
	}
}

// TempFile returns the path of a new file with the given content.
func TempFile(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// Expect runs a program, and shows the first line at which its output is not what is wanted.
func Expect(t testing.TB, want, stdin, name string, args ...string) {
	t.Helper()
	got := Output(t, stdin, name, args...)
	if got == want {
		return
	}
	ours, theirs := strings.Split(got, "\n"), strings.Split(want, "\n")
	i := 0
	for i < min(len(ours), len(theirs))-1 && ours[i] == theirs[i] {
		i++
	}
	t.Fatalf("%s %q: line %d is %.300q, want %.300q", name, args, i+1, ours[i], theirs[i])
}
