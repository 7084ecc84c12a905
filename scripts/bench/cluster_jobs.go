package main

import (
	"fmt"
	"math/rand/v2"
	"time"
)

func init() {
	generated("records.txt", 10_000_000, func(rng *rand.Rand) func([]byte, int) []byte {
		return func(dst []byte, _ int) []byte { return append(appendRandom(dst, rng, lowerCase, 99), '\n') }
	})
	add(
		row{name: "mrrun: on three hosts, sort 500 MB from S3 to S3", data: []string{"orders.tsv"}, measure: onCluster(runStoreToStore)},
		row{name: "mrrun: --ordered on 1 GB, beside Spark's sort", data: []string{"records.txt"}, measure: onCluster(runOrderedBesideSpark)},
		row{name: "mrrun: on three hosts, one of them ten times slower", data: []string{"prose.txt"}, measure: onCluster(runWithSlowHost)},
	)
}

// runWithStore starts an S3 server for the rest of a command, and gives the driver and each host its credentials.
const runWithStore = "S3_SERVER=minio " + runHostsScript + `store "$CLUSTER" "$ROOT/scripts/s3/serve.sh" 192.0.2.20 "$CLUSTER/s3" &>/dev/null &
	server=$!; trap 'kill -9 $server; wait $server || :' EXIT
	until [ -e "$CLUSTER/s3/ready" ]; do kill -0 $server; sleep 0.1; done
	set -a; . "$CLUSTER/s3/env"; set +a
	for host in h1 h2 h3; do ` + runHostsScript + `on "$CLUSTER" $host sh -c "sed 's/^/export /' ../s3/env >.bashrc"; done
	`

func runStoreToStore() (string, bool, error) {
	var passed, size, took float64
	err := runScan(runWithStore+runAsDriver+`mrcat -o s3://test/orders.tsv orders.tsv
		echo | `+runOnHosts+`--dispatch even -m mrcat >/dev/null # ships mrcat
		before=`+traffic+` began=$(date +%s%N)
		`+runOnHosts+`-k4 -o s3://test/sorted s3://test/orders.tsv
		echo $((`+traffic+` - before)) $(wc -c <orders.tsv) $(($(date +%s%N) - began))
		cmp <(`+runAsDriver+`mrcat s3://test/sorted) <(mrrun -k4 orders.tsv) >&2`, &passed, &size, &took)
	percent := 100 * passed / size
	return fmt.Sprintf("%s; %.2f%% of the bytes cross the driver (under 1%%)", seconds(time.Duration(took)), percent), percent < 1, err
}

func runOrderedBesideSpark() (string, bool, error) {
	r := row{data: []string{"records.txt"}, before: `rm -rf "$CLUSTER/ours"`}
	ours, err := r.race([]peer{{command: `mrrun --ordered -k1 -n16 -o "$CLUSTER/ours" records.txt`}})
	if err != nil {
		return "", false, err
	}
	var spark, skew float64
	err = runScan(runWithSpark+`bash -c '"$SPARK_HOME/bin/spark-submit" --master "local[*]" --driver-memory 4g --conf spark.ui.enabled=false \
		"$ROOT/scripts/bench/sort.py" records.txt "$CLUSTER/theirs"'
		cmp <(cat "$CLUSTER"/ours/part-*) <(cat "$CLUSTER"/theirs/part-*) >&2
		stat -c %s "$CLUSTER"/ours/part-* | mrreduce -a max:1,mean:1 | awk '{ print $1 / $2 }'`, &spark, &skew)
	ratio := spark / ours[0].wall.Seconds()
	return fmt.Sprintf("%s; Spark's DataFrames %.1f s without start-up: %.1fx (at least 3x); the largest part is %.2f times the mean (at most 1.2)",
		seconds(ours[0].wall), spark, ratio, skew), ratio >= 3 && skew <= 1.2, err
}

// The hosts share this machine's cores, so their tasks wait where real ones would compute.
func runWithSlowHost() (string, bool, error) {
	const (
		work = `if [ $MR_HOST = h3 ]; then sleep 5; else sleep 0.5; fi; `
		job  = `--block 8M -n16 -m '` + work + `cut -c1' -r '` + work + `uniq -c' prose.txt`
	)
	two := runAsDriver + `mrrun --ssh "ssh -F $CLUSTER/ssh_config" --hosts h1,h2 `
	times, err := runTimes(runOnHosts+job, two+job, runOnHosts+"--no-race "+job)
	ratio := float64(times[0]) / float64(times[1])
	return fmt.Sprintf("%s: %.2f times the %s of the two others alone (at most 1.3); with --no-race %s",
		seconds(times[0]), ratio, seconds(times[1]), seconds(times[2])), ratio <= 1.3, err
}
