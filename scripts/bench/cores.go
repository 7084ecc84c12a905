package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
)

var headlineJobs = []string{
	"mrsort: 100-byte lines", "mrsort: URL key", "mrsort: integer key", "mrsort: -S64M", "mrsort: --csv, quoted fields",
	"mrreduce: count and mean, 6 keys", "mrreduce: count and sum, a million keys", "mrreduce: p99 and distinct per URL",
	"mrreduce: pricing report of 6 million order lines", "mrreduce: --csv, 10 million rows and 100 keys",
	"mrjoin: 5 million rows to a million", "mrjoin: -S32M", "mrjoin: --csv, quoted fields",
	"mrmap: -f of two fields", "mrmap: --from json, two fields", "mrmap: --set, three computed fields",
}

// addCoreRows adds rows that show, on two cores, how the headline jobs would fare on many.
// It runs after every file has added its own rows.
func addCoreRows() error {
	for _, name := range headlineJobs {
		i := slices.IndexFunc(rows, func(r row) bool { return r.name == name })
		if i < 0 {
			return fmt.Errorf("no row is named %q", name)
		}
		job := rows[i]
		add(row{name: "cores: " + name, data: job.data, measure: job.measureCores})
	}
	return nil
}

// measureCores takes the time that one of two cores idles as the time in which only one thread has work.
func (r *row) measureCores() (figure string, met bool, err error) {
	const (
		many         = 32
		blocksMiB    = 2 // a thread's own input, index and output
		growthLimit  = 1.3
		serialTarget = 0.05
	)
	pin := ""
	if runtime.NumCPU() > 2 && runtime.GOOS == "linux" {
		pin = "taskset -cp 0,1 $$ >/dev/null; "
	}
	serial := 1.0
	least := map[int]timing{2: {cpu: math.MaxInt64}, many: {cpu: math.MaxInt64}}
	for range *rounds {
		for _, threads := range []int{2, many} {
			result, err := r.execute(fmt.Sprintf("%sexport GOMAXPROCS=%d; %s", pin, threads, r.ours), nil)
			if err != nil {
				return "", false, err
			}
			if threads == 2 {
				serial = min(serial, max(0, 2-result.cpu.Seconds()/result.wall.Seconds()))
			}
			if result.cpu < least[threads].cpu {
				least[threads] = result
			}
		}
	}
	few, lots := least[2], least[many]
	cpu := lots.cpu.Seconds() / few.cpu.Seconds()
	memory := float64(lots.peakMiB-(many-2)*blocksMiB) / float64(few.peakMiB)
	return fmt.Sprintf("%.1f%% on one thread; at -P%d, %.2f times the CPU, and %d MiB for %d", serial*100, many, cpu, lots.peakMiB, few.peakMiB),
		serial < serialTarget && cpu <= growthLimit && memory <= growthLimit, nil
}
