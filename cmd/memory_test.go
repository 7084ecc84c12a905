package cmd

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

// expectPeak runs a script that has path as $0, and in which time prints the peak memory of a tool.
func expectPeak(t *testing.T, mostMiB int, script, path string) {
	t.Helper()
	clitest.Need(t, "time")
	result := clitest.Run(t, clitest.Command(t, "bash", "-c", script, path), "")
	clitest.ExpectPeak(t, script, result.Stderr, mostMiB)
}

func TestLinesOfSeparatorsCostAFewCopies(t *testing.T) {
	const lineMiB = 10
	path := clitest.TempFile(t, strings.Repeat("k"+strings.Repeat("\t", lineMiB<<20)+"\n", 6))
	for _, command := range []string{"mrreduce -S16M -k1", "mrsort -S16M -k2,2", "mrmap -f2"} {
		expectPeak(t, 16+32+10*lineMiB, "command time -f%M "+command+` -P2 "$0" >/dev/null`, path)
	}
}

func TestLongLinesCostNoMoreOnManyThreads(t *testing.T) {
	const lineMiB = 10
	const script = `for i in {1..60}; do cat "$0"; done | command time -f%M mrmap -P32 -f2,1 >/dev/null`
	expectPeak(t, 32+10*lineMiB, script, clitest.TempFile(t, strings.Repeat("x", lineMiB<<20)+"\tk\n"))
}

// The numbers of copies are those of mrtools(7).
func TestLongLinesCostTheStatedCopies(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes some seconds")
	}
	const lineMiB, lines = 8, 12
	var tsv, json strings.Builder
	long := strings.Repeat("abc def ", lineMiB<<20/8)
	tsv.WriteString("k\tv\n0\tshort\n")
	json.WriteString(`{"k":0,"v":"short","a":[1]}` + "\n")
	for i := 1; i <= lines; i++ {
		fmt.Fprintf(&tsv, "%d\t%s\n", i*5%(lines+1), long)
		fmt.Fprintf(&json, `{"k":%d,"v":"%s","a":[1,2]}`+"\n", i, long)
	}
	const usual, most = 10, 20
	const asCSV = ` --csv -t'\t'`
	table, objects := clitest.TempFile(t, tsv.String()), clitest.TempFile(t, json.String())
	for _, c := range []struct {
		copies        int
		command, path string
	}{
		{usual, "mrmap" + asCSV, table},
		{usual, "mrmap -H --explode v --list-sep ,", table},
		{usual, "mrmap -H --to json", table},
		{most, "mrmap -H --to table", table},
		{most, "mrmap --from json --explode a", objects},
		{usual, "mrsort -S16M -k k:n" + asCSV, table},
		{usual, "mrsort -S16M -k k:n --from json --to json", objects},
		{usual, "mrreduce -S16M -H -k v", table},
		{most, `mrjoin -S16M "$0"` + asCSV, table},
	} {
		expectPeak(t, 16+32+c.copies*lineMiB, "command time -f%M "+c.command+` -P8 "$0" >/dev/null`, c.path)
	}
}

func TestTheDefaultBudgetHeedsUlimit(t *testing.T) {
	if runtime.GOOS != "linux" || clitest.Race() || testing.Short() {
		t.Skip("it needs a plain binary on Linux, and some time")
	}
	const script = `ulimit $0; seq 12000000 | mrsort -r | mrreduce -k1 | mrreduce`
	for _, limit := range []string{"-v 1700000", "-d 300000"} {
		clitest.Expect(t, "12000000\n", "", "bash", "-o", "pipefail", "-c", script, limit)
	}
}

func TestToolsBetweenPipesTakeATwelfth(t *testing.T) {
	const limitMiB = 480
	expectPeak(t, limitMiB/12+32, `seq 4000000 | SLURM_MEM_PER_NODE=$0 command time -f%M mrsort -P2 | cat >/dev/null`, strconv.Itoa(limitMiB))
}

func TestSpillsCannotFillMemory(t *testing.T) {
	const inMemory = "/dev/shm"
	if _, err := os.Stat(inMemory); err != nil {
		t.Skip(err)
	}
	// Slurm's limit stands in for a cgroup's, which needs root.
	const limit = `SLURM_MEM_PER_NODE=48 TMPDIR=/dev/shm `
	for _, script := range []string{
		`seq 3000000 | ` + limit + `mrsort $0 -o /dev/null`,
		`echo | ` + limit + `mrrun $0 --retries 0 -m 'seq 7000000' -r true`,
		`seq 7000000 | ` + limit + `mrrun $0 --no-split -m true`,
	} {
		run := func(dir string) clitest.Result {
			return clitest.Run(t, clitest.Command(t, "bash", "-c", script, dir), "")
		}
		if result := run(""); result.Status != 2 || !strings.Contains(result.Stderr, "is in memory") || !strings.Contains(result.Stderr, "with -T DIR") {
			t.Errorf("%s: got %+v", script, result)
		}
		if result := run("-T/var/tmp"); result.Status != 0 {
			t.Errorf("%s: on disk: %+v", script, result)
		}
	}
}
