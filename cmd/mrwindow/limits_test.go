package main

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

// One key, and frames as wide as the input: each function must keep all records, or all values.
func TestMemoryStaysWithinTheBudget(t *testing.T) {
	clitest.Need(t, "time")
	const rows = 400_000
	var input strings.Builder
	for i := range rows {
		fmt.Fprintf(&input, "%d\t%0150d\n", i, i)
	}
	path := clitest.TempFile(t, input.String())
	for options, want := range map[string]string{
		"--set x=lag($2,399999) --if x!=\"\"":                                 "399999\t0\n",
		"--set x=lead($2,399999) --if x!=\"\"":                                "0\t399999\n",
		"--set x=group_distinct($2) --if row()==2":                            "1\t400000\n",
		"--set x=moving_min($1,399999)+moving_sum($1,399999) --if $1==399999": "399999\t79999800001\n",
		"--order 1:nr --set x=group_median($1) --if row()==1":                 "399999\t199999.5\n",
	} {
		t.Run(options, func(t *testing.T) {
			args := slices.Concat([]string{"-f%M", "mrwindow", "-S8M", "-P2"}, strings.Fields(options), []string{"--set", "x=x+0", "-f", "1,x", path})
			result := clitest.Run(t, clitest.Command(t, "time", args...), "")
			clitest.ExpectPeak(t, options, result.Stderr, 8+32)
			if result.Stdout != want {
				t.Errorf("got %.100q", result.Stdout)
			}
		})
	}
}

// Each key's first record is its best, so only the sums could need the disk. There is none to spill to.
func TestSharesOfTheBestNeedNoDiskWhileTheirKeysFit(t *testing.T) {
	const keys, rounds = 60_000, 20
	var input, want strings.Builder
	for round := range rounds {
		for k := range keys {
			fmt.Fprintf(&input, "%05d\t%d\n", k, rounds-round)
		}
	}
	for k := range keys {
		fmt.Fprintf(&want, "%05d\t%d\t%d\n", k, rounds, rounds*(rounds+1)/2)
	}
	clitest.Expect(t, want.String(), "", "mrwindow", "-S64M", "-P4", "-T", "/nonexistent",
		"-k1", "--order", "2:nr", "--set", "total=group_sum($2)", "--if", "rank()==1", clitest.TempFile(t, input.String()))
}

func TestAStreamAnswersAndFailsWithoutWaitingForMoreInput(t *testing.T) {
	cmd := clitest.Command(t, "mrwindow", "--set", "total=running_sum($1)", "--set", "x=1/total", "-f", "total")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	lines := bufio.NewReader(out)
	for _, step := range [][2]string{{"1\n", "1\n"}, {"2\n", "3\n"}, {"-3\n", ""}} {
		if _, err := io.WriteString(in, step[0]); err != nil {
			t.Fatal(err)
		}
		if got, _ := lines.ReadString('\n'); got != step[1] {
			t.Fatalf("after %q came %q", step[0], got)
		}
	}
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 2 {
		t.Errorf("it ended with %v", cmd.ProcessState)
	}
}
