package main

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"
)

const (
	monthMinutes = 30 * 24 * 60
	monthPages   = 500
	stateMiB     = 256 + 32
)

func init() {
	generated("month.tsv", monthMinutes*monthPages, func(*rand.Rand) func([]byte, int) []byte {
		const start = 1_767_225_600
		return func(dst []byte, i int) []byte {
			return fmt.Appendf(dst, "%d\t/page/%d\n", start+i*60/monthPages, i%monthPages)
		}
	})
	add(
		row{name: "mrreduce: a tick of 100 lines, on 5 million keys and on 10,000", measure: tickCost("mrreduce -k1 --state tick/state tick/log")},
		row{name: "mrreduce: a tick of 100 lines with --top 10, on 5 million keys and on 10,000", measure: tickCost("mrreduce -k1 --top 10 --state tick/state tick/log")},
		row{name: "mrreduce: a tick of 100 lines under mrtail, on 5 million keys and on 10,000", measure: tickCost("mrtail --state tick/state -c 'mrreduce -k1 --state keys' tick/log")},
		row{name: "mrreduce: 50 million live keys at -S256M", measure: boundedState(50_000_000,
			`for i in {0..9}; do seq $((10 + i)) 10 50000009 | mrreduce -S256M -k1 --state bounded/keys; done | wc -l`)},
		row{name: "mrreduce: a replay of a month of one-minute windows at -S256M", data: []string{"month.tsv"}, measure: boundedState((monthMinutes-1)*monthPages,
			`mrtail --state bounded/state -c 'mrreduce -S256M --time 1 --window 1m -k2 --state pages' month.tsv | grep -c '1.ontime$'`)},
	)
}

// tickCost compares the mean times of a tick, merges included. The command counts what is new in tick/log.
func tickCost(command string) measurement {
	const ticks, lines = 200, 100
	redirect := ">" // mrreduce reads all of the log, and mrtail only what is added
	if strings.HasPrefix(command, "mrtail") {
		redirect = ">>"
	}
	meanTick := func(keys int) (time.Duration, error) {
		// Keys that came over several ticks lie in several runs.
		setUp := fmt.Sprintf(`rm -rf tick; mkdir tick; for step in 1 3 9 27 81; do seq 1 $step %[1]d | sed s/^/user/ %[2]stick/log; %[3]s; done
			shuf -r -n %[4]d -i 1-%[1]d | sed s/^/user/ | split -l %[5]d - tick/batch; sync`, keys, redirect, command, ticks*lines, lines)
		if _, err := execute(setUp, nil); err != nil {
			return 0, err
		}
		result, err := execute(fmt.Sprintf(`for batch in tick/batch*; do mapfile <$batch; printf %%s "${MAPFILE[@]}" %stick/log; %s; done`, redirect, command), nil)
		return result.wall / ticks, err
	}
	return func() (figure string, met bool, err error) {
		best := [2]time.Duration{math.MaxInt64, math.MaxInt64}
		for range *rounds {
			for i, keys := range [2]int{5_000_000, 10_000} {
				mean, err := meanTick(keys)
				if err != nil {
					return "", false, err
				}
				best[i] = min(best[i], mean)
			}
		}
		_, err = execute("rm -r tick", nil)
		ratio := float64(best[0]) / float64(best[1])
		return fmt.Sprintf("%s and %s: %.1f times as long", seconds(best[0]), seconds(best[1]), ratio), ratio <= 5, err
	}
}

// boundedState measures the peak memory of a command that counts the rows that it is given.
func boundedState(rows int, command string) measurement {
	return func() (figure string, met bool, err error) {
		var count bytes.Buffer
		result, err := execute("rm -rf bounded; mkdir bounded; "+command+"; rm -r bounded", &count)
		if got := strings.TrimSpace(count.String()); err == nil && got != fmt.Sprint(rows) {
			err = fmt.Errorf("%s rows, want %d", got, rows)
		}
		return fmt.Sprintf("%d MiB, in %s", result.peakMiB, seconds(result.wall)), result.peakMiB <= stateMiB, err
	}
}
