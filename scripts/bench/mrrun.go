package main

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
)

const (
	runCount = `-m 'mrmap --words' -a count `
	runTasks = `--each 'echo $1' `
)

func init() {
	derived("tasks.txt", `seq 2000 >"$1"`)
	derived("skewed.tsv", `awk -F'\t' -v OFS='\t' 'NR % 2 { $1 = "hot" } NR <= 1000000' orders.tsv >"$1"`, "orders.tsv")
	derived("purchases-1G.tsv", `cat purchases.tsv purchases.tsv purchases.tsv | awk '(size += length + 1) <= 1e9' >"$1"`, "purchases.tsv")
	derived("prose-40M.txt", `awk '(size += length + 1) <= 4e7' prose.txt >"$1"`, "prose.txt")
	prose := []string{"prose.txt"}
	plainCount := []peer{{name: "the plain pipeline", command: "mrmap --words prose.txt | mrreduce -k1"}}
	add(
		row{name: "mrrun: word count of 200 MB", data: prose, ours: "mrrun " + runCount + "prose.txt", peers: plainCount, atLeast: 1 / 1.2},
		row{name: "mrrun: word count, forced through splits and a shuffle", data: prose, ours: "mrrun --block 64M " + runCount + "prose.txt", peers: plainCount},
		row{
			name: "mrrun: shuffle and sort 500 MB for a reducer", data: []string{"orders.tsv"}, digest: "sort -S2G",
			ours:  "mrrun -k4 -r 'cut -f4 | uniq -c' orders.tsv",
			peers: []peer{{name: "GNU sort", command: `sort -S4G -t $'\t' -k4,4 orders.tsv | cut -f4 | uniq -c`}},
		},
		row{
			name: "mrrun: 2,000 trivial tasks", data: []string{"tasks.txt"}, ours: "mrrun " + runTasks + "tasks.txt", atLeast: 3,
			peers: []peer{{name: "GNU parallel", command: "parallel -k echo <tasks.txt"}},
		},
		besidePlain("select", "", "mrmap -f3,1", "mrmap -f3,1 purchases-1G.tsv"),
		besidePlain("a broadcast join", "--file customers.tsv ", "mrjoin - customers.tsv", "mrjoin purchases-1G.tsv customers.tsv"),
		row{name: "mrrun: ten lines, with -a", data: []string{"ten.txt"}, measure: runTenLines("-a count", 2)},
		row{name: "mrrun: ten lines, with -r", data: []string{"ten.txt"}, measure: runTenLines("-r cat", 6)},
		row{name: "mrrun: a Python word count of 40 MB, with default options", data: []string{"prose-40M.txt"}, measure: runPythonCount},
		row{name: "mrrun: 100,000 tasks", measure: runManyTasks},
		row{name: "mrrun: --hot, with half of the rows on one key", data: []string{"skewed.tsv"}, measure: runSkewedJoin},
	)
}

func besidePlain(what, options, mapper, plain string) row {
	return row{
		name: "mrrun: " + what + " of 1 GB", data: []string{"purchases-1G.tsv", "customers.tsv"}, atLeast: 1 / 1.3,
		ours: "mrrun " + options + "-m '" + mapper + "' purchases-1G.tsv", peers: []peer{{name: "the plain tool", command: plain}},
	}
}

// runTenLines scales its target by mrsort's time: 10 ms and 30 ms where that is 5, which includes the shell that starts each.
func runTenLines(options string, most float64) measurement {
	return func() (string, bool, error) {
		timings, err := (&row{repeat: 100}).race([]peer{{command: "mrrun " + options + " ten.txt"}, {command: "mrsort ten.txt"}})
		if err != nil {
			return "", false, err
		}
		ours, plain := timings[0].wall.Seconds()*1e3, timings[1].wall.Seconds()*1e3
		return fmt.Sprintf("%.1f ms; mrsort %.1f ms: %.1f times (at most %g)", ours, plain, ours/plain, most), ours <= most*plain, nil
	}
}

func runPythonCount() (string, bool, error) {
	// The system's own Python, with -E, starts through no version manager and buffers whatever the environment says.
	const python = ` '/usr/bin/python3 -E "$ROOT"/cmd/mrrun/testdata/streaming/`
	const job = " -m" + python + "map.py' -r" + python + "reduce.py' prose-40M.txt"
	options, commands := []string{""}, []string{"mrrun" + job}
	for _, tasks := range []int{1, 2, 4} {
		tasks *= runtime.NumCPU()
		tuned := fmt.Sprintf("--block %dK -n %d", 40_000/tasks, tasks)
		options, commands = append(options, tuned), append(commands, "mrrun "+tuned+job)
	}
	times, err := runTimes(commands...)
	best := 1 + slices.Index(times[1:], slices.Min(times[1:]))
	ratio := float64(times[0]) / float64(times[best])
	return fmt.Sprintf("%s; %s %s: %.2f times (at most 1.1)", seconds(times[0]), options[best], seconds(times[best]), ratio), ratio <= 1.1, err
}

func runManyTasks() (string, bool, error) {
	const mostMiB = 64
	result, err := execute(`seq 100000 | mrrun `+runTasks+`| cmp - <(seq 100000)`, nil)
	return fmt.Sprintf("%s, in %d MiB", seconds(result.wall), result.peakMiB), result.peakMiB <= mostMiB, err
}

func runSkewedJoin() (string, bool, error) {
	largest := func(hot string) (ratio float64, err error) {
		err = runScan(`log=$(mktemp); trap 'rm "$log"' EXIT
			mrrun `+hot+` --with <(printf 'hot\tx\n') -r 'mrjoin --sorted - "$MR_WITH"' --joblog "$log" skewed.tsv >/dev/null
			mrmap -H --where 'task ~ ^reduce' "$log" | mrreduce -H -a max:bytes_in,mean:bytes_in | awk 'NR == 2 { print $1 / $2 }'`, &ratio)
		return ratio, err
	}
	spread, err := largest("--hot <(echo hot)")
	plain, plainErr := largest("")
	return fmt.Sprintf("the largest reducer reads %.2f times the mean (at most 1.5); without --hot, %.1f", spread, plain), spread <= 1.5, errors.Join(err, plainErr)
}
