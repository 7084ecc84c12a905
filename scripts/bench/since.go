package main

import (
	"fmt"
	"time"
)

const (
	largeLog      = "large.log"
	largeLogLines = 25_920_000 // ten days, and about 5 GB
)

func init() {
	generated(largeLog, largeLogLines, accessLines)
	derived("large.old", `mkdir "$1"; head -n 200000 `+largeLog+` | sed 's,/2026:,/2025:,' | pigz >"$1/copy"
		for i in $(seq 30); do cp "$1/copy" "$1/$i.gz"; touch -d "2026-03-01 - $i days" "$1/$i.gz"; done; rm "$1/copy"`, largeLog)
	add(row{name: "mrreduce: --since, 15 minutes of a 5 GB log with 30 old copies", data: []string{largeLog, "large.old"}, measure: runSince})
}

func runSince() (string, bool, error) {
	const command = "MR_CLOCK=2026-03-11T00:00:00Z mrreduce --from clf --since 15m -a count " + largeLog + " large.old/*"
	var count, read, size float64
	if err := runScan(command+"; awk '/^rchar/ { print $2 }' /proc/$$/io; stat -c %s "+largeLog, &count, &read, &size); err != nil {
		return "", false, err
	} else if want := 15 * 60 * 30.0; count != want {
		return "", false, fmt.Errorf("--since counts %g records, not %g", count, want)
	}
	timings, err := new(row).race([]peer{{command: command}})
	if err != nil {
		return "", false, err
	}
	took, share := timings[0].wall, 100*read/size
	return fmt.Sprintf("%s, reading %.2f%% of the log (under 0.1 s and 1%%)", seconds(took), share), took < 100*time.Millisecond && share < 1, nil
}
