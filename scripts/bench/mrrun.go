package main

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	runCount = `-m 'mrmap --words' -a count `
	runTasks = `--each 'echo $1' `
)

func init() {
	derived("tasks.txt", `seq 2000 >"$1"`)
	derived("skewed.tsv", `awk -F'\t' -v OFS='\t' 'NR % 2 { $1 = "hot" } NR <= 1000000' orders.tsv >"$1"`, "orders.tsv")
	prose, plainCount := []string{"prose.txt"}, []peer{{name: "the plain pipeline", command: "mrmap --words prose.txt | mrreduce -k1"}}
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
		row{name: "mrrun: 100,000 tasks", measure: runManyTasks},
		row{name: "mrrun: --hot, with half of the rows on one key", data: []string{"skewed.tsv"}, measure: runSkewedJoin},
	)
}

// runTimes checks that commands agree, and returns their best times.
func runTimes(commands ...string) (times [3]time.Duration, err error) {
	var runners []peer
	for _, command := range commands {
		runners = append(runners, peer{name: command, command: command})
	}
	r := row{digest: "sort"}
	if err := r.checkAgreement(runners); err != nil {
		return times, err
	}
	timings, err := r.race(runners)
	for i, timing := range timings {
		times[i] = timing.wall
	}
	return times, err
}

func runNumber(command string) (float64, error) {
	var out bytes.Buffer
	if _, err := execute(command, &out); err != nil {
		return 0, err
	}
	return strconv.ParseFloat(strings.TrimSpace(out.String()), 64)
}

func runManyTasks() (string, bool, error) {
	const mostMiB = 64
	result, err := execute(`seq 100000 | mrrun `+runTasks+`| cmp - <(seq 100000)`, nil)
	return fmt.Sprintf("%s, in %d MiB", seconds(result.wall), result.peakMiB), result.peakMiB <= mostMiB, err
}

func runSkewedJoin() (string, bool, error) {
	largest := func(hot string) (float64, error) {
		return runNumber(`log=$(mktemp); trap 'rm "$log"' EXIT
			mrrun ` + hot + ` --with <(printf 'hot\tx\n') -r 'mrjoin --sorted - "$MR_WITH"' --joblog "$log" skewed.tsv >/dev/null
			mrmap -H --where 'task ~ ^reduce' "$log" | mrreduce -H -a max:bytes_in,mean:bytes_in | awk 'NR == 2 { print $1 / $2 }'`)
	}
	spread, err := largest("--hot <(echo hot)")
	plain, plainErr := largest("")
	return fmt.Sprintf("the largest reducer reads %.2f times the mean (at most 1.5); without --hot, %.1f", spread, plain), spread <= 1.5, errors.Join(err, plainErr)
}
