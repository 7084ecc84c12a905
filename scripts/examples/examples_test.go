// Package examples tests the example scripts.
package examples

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mrtools/internal/clitest"
)

func TestCronReport(t *testing.T) { clitest.Scripts(t) }

type message struct {
	time  time.Time
	words []string
}

// chat returns about 90 minutes of messages from long ago, so that --idle closes every hour that they are in.
func chat(count int) (messages []message, log string) {
	rng := rand.New(rand.NewPCG(1, 1))
	start := time.Date(2024, 3, 1, 9, 0, 0, 0, time.UTC)
	var text strings.Builder
	for i := range count {
		m := message{time: start.Add(time.Duration(i) * 90 * time.Minute / time.Duration(count)).Truncate(time.Second)}
		for range 1 + rng.IntN(5) {
			m.words = append(m.words, fmt.Sprintf("w%d", rng.IntN(1+rng.IntN(30))))
		}
		messages = append(messages, m)
		fmt.Fprintf(&text, "%s\t%s!\n", m.time.Format(time.RFC3339), strings.ToUpper(strings.Join(m.words, ", ")))
	}
	return messages, text.String()
}

// trends counts each hour by itself.
func trends(messages []message) string {
	var rows strings.Builder
	last := messages[len(messages)-1].time
	for start := messages[0].time.Add(time.Minute - time.Hour); !start.After(last); start = start.Add(time.Minute) {
		counts := map[string]int{}
		for _, m := range messages {
			if since := m.time.Sub(start); since >= 0 && since < time.Hour {
				for _, word := range m.words {
					counts[word]++
				}
			}
		}
		words := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
		for _, word := range words[:min(10, len(words))] {
			fmt.Fprintf(&rows, "%s\t%s\t%d\tontime\n", start.Format(time.RFC3339), word, counts[word])
		}
	}
	return rows.String()
}

func script(t *testing.T, name string) string {
	t.Helper()
	return filepath.Join(clitest.Root(t), "scripts", "examples", name)
}

func expectFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Fatalf("%v; got:\n%.600s\nwant:\n%.600s", err, got, want)
	}
}

func TestTrending(t *testing.T) {
	messages, log := chat(3000)
	dir, path := t.TempDir(), clitest.TempFile(t, log)
	out := filepath.Join(dir, "out")
	for range 2 { // the second run adds nothing
		clitest.Output(t, "", script(t, "trending.sh"), filepath.Join(dir, "state"), out, "--max-batch=20K", path)
		expectFile(t, out, trends(messages))
	}
}
