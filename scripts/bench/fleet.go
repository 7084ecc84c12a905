package main

import (
	"fmt"
)

func init() {
	add(row{
		name: "mrrun: on three hosts, --since 15m of a 5 GB log with 30 old copies on each",
		data: []string{largeLog, "large.old"}, measure: onCluster(runFleetQuestion),
	})
}

// The hosts share the files, so each counts the same records.
func runFleetQuestion() (string, bool, error) {
	const question = "MR_CLOCK=2026-03-11T00:00:00Z " + runOnHosts + `--keep-going --from clf --since 15m --set all=1 -k all -a count ` +
		`"*:$PWD/` + largeLog + `" "*:$PWD/large.old/*"`
	var key, count float64
	if err := runScan(question, &key, &count); err != nil {
		return "", false, err
	} else if want := 3 * 15 * 60 * 30.0; count != want {
		return "", false, fmt.Errorf("--since counts %g records, not %g", count, want)
	}
	timings, err := new(row).race([]peer{{command: question}, {command: runAsDriver + `ssh -F "$CLUSTER/ssh_config" h1 echo x`}})
	if err != nil {
		return "", false, err
	}
	ours, ssh := timings[0].wall, timings[1].wall
	return fmt.Sprintf("%s: %.1f times one ssh connection (at most 2)", seconds(ours), float64(ours)/float64(ssh)), ours <= 2*ssh, nil
}
