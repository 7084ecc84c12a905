package main

import (
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

func TestMemoryDoesNotGrowWithWhatTasksSay(t *testing.T) {
	clitest.Need(t, "time")
	for name, c := range map[string]struct{ job, filter, want string }{
		"stderr":   {`-m 'yes x | head -n 10000000 >&2 || :' 2>&1`, "wc -l", "10000000"},
		"subtasks": {`-P 2 --each 'echo $MR_DEPTH; [ $MR_DEPTH = 9 ] || seq 1000000 >$MR_SPAWN'`, "sed -n '12{p;q}'", "9"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := clitest.Command(t, "bash", "-c", "command time -f %M -o peak mrrun -S 16M "+c.job+" | "+c.filter+"; tail -n 1 peak")
			cmd.Dir = t.TempDir()
			got, peak, _ := strings.Cut(strings.TrimSpace(clitest.Run(t, cmd, "x\n").Stdout), "\n")
			clitest.ExpectPeak(t, c.job, peak, 64)
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
