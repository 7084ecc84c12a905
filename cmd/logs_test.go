package cmd

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

// expectInAnyPieces reads a log whole, from a pipe, in splits and in batches.
func expectInAnyPieces(t *testing.T, log, want, options string) {
	t.Helper()
	path, state := clitest.TempFile(t, log), filepath.Join(t.TempDir(), "state")
	mapper := "mrmap " + options
	for _, command := range []string{
		mapper + ` "$1"`,
		`cat "$1" | ` + mapper,
		`mrrun --block 70K -m "$3" "$1"`,
		`mrrun --block 70K -m "nice $3" "$1"`,
		`mrtail --state "$2" --max-batch 70K -c "$3" "$1"`,
	} {
		clitest.Expect(t, want, "", "bash", "-c", command, "bash", path, state, mapper)
	}

	// Each run of mrtail finds the log a little longer.
	var got strings.Builder
	growing := filepath.Join(t.TempDir(), "log")
	for third := 1; third <= 3; third++ {
		if err := os.WriteFile(growing, []byte(log[:len(log)*third/3]), 0o666); err != nil {
			t.Fatal(err)
		}
		got.WriteString(clitest.Output(t, "", "mrtail", "--state", growing+".state", "-c", mapper, growing))
	}
	if got.String() != want {
		t.Errorf("runs of mrtail gave %d bytes, which are not the %d wanted", got.Len(), len(want))
	}
}

func TestW3CFieldsChangeAnywhere(t *testing.T) {
	t.Parallel()
	clitest.ForSeeds(t, 2, func(t *testing.T, rng *rand.Rand) {
		var log, want strings.Builder
		names := []string{"a", "b", "c"}
		for n := range 30000 {
			if n == 0 || rng.IntN(6000) == 0 {
				rng.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
				fmt.Fprintf(&log, "#Date: now\n#Fields: %s\n", strings.Join(names, " "))
			}
			fmt.Fprintf(&log, "%s%d %s%[2]d %[4]s%[2]d\n", names[0], n, names[1], names[2])
			fmt.Fprintf(&want, "c%d\ta%[1]d\n", n)
		}
		expectInAnyPieces(t, log.String(), want.String(), "--from w3c -f c,a")
	})
}

func TestCRIPartsAreJoinedAcrossAnyCut(t *testing.T) {
	t.Parallel()
	clitest.ForSeeds(t, 2, func(t *testing.T, rng *rand.Rand) {
		var log strings.Builder
		var messages []string
		open := map[string]int{}
		for n := 0; n < 15000 || len(open) > 0; n++ {
			stream, tag := []string{"stdout", "stderr"}[rng.IntN(2)], []string{"F", "P"}[rng.IntN(2)]
			if _, isOpen := open[stream]; !isOpen {
				open[stream], messages = len(messages), append(messages, stream+"\t")
			}
			fmt.Fprintf(&log, "2026-03-01T09:00:00Z %s %s %d,\n", stream, tag, n)
			if messages[open[stream]] += fmt.Sprint(n, ","); tag == "F" {
				delete(open, stream)
			}
		}
		expectInAnyPieces(t, log.String(), strings.Join(messages, "\n")+"\n", "--from cri -f stream,message")
	})
}

// The record is long enough that a block, and a split, ends at its line break.
func TestAnEscapedLineBreakIsSeenAtACut(t *testing.T) {
	t.Parallel()
	path := clitest.TempFile(t, "id\ttext\n0\ta\n1\t"+strings.Repeat("x", 1<<20)+"\\\n"+strings.Repeat("y", 1<<20)+"\n2\tb\n")
	for _, command := range []string{`mrreduce -H -k id "$1"`, `cat "$1" | mrreduce -H -k id`, `mrrun -H --block 100K -k id -a count "$1"`} {
		if got := clitest.Run(t, clitest.Command(t, "bash", "-c", command, "bash", path), ""); got.Status != 2 || !strings.Contains(got.Stderr, "MySQL") {
			t.Errorf("%s: status %d, %s", command, got.Status, got.Stderr)
		}
	}
}
