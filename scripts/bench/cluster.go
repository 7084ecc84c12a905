package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"time"
)

// These work inside onCluster.
const (
	runHostsScript = `"$ROOT/scripts/cluster/hosts.sh" `
	runAsDriver    = runHostsScript + `driver "$CLUSTER" `
	runOnHosts     = runAsDriver + `mrrun --ssh "ssh -F $CLUSTER/ssh_config" --hosts h1,h2,h3 `
	traffic        = `$(` + runHostsScript + `traffic "$CLUSTER")`
	runWithSpark   = runAsDriver + `"$ROOT/scripts/cluster/spark.sh" "$CLUSTER" `
)

func init() {
	prose := []string{"prose.txt"}
	add(
		row{name: "mrrun: on three hosts, 2,000 trivial tasks", data: []string{"tasks.txt"}, measure: onCluster(runRemoteTasks)},
		row{name: "mrrun: on three hosts, a warm start", measure: onCluster(runWarmStart)},
		row{name: "mrrun: on three hosts, word count of a file that they share", data: prose, measure: onCluster(runRemoteCount("prose.txt", 1.5))},
		row{name: "mrrun: on three hosts, word count of a file that the driver sends", data: prose, measure: onCluster(runRemoteCount(`"$CLUSTER/driver/prose.txt"`, 2))},
		row{name: "mrrun: on three hosts, HOST:GLOB and --leave", data: prose, measure: onCluster(runDataStays)},
		row{name: "mrrun: on Slurm, word count", data: prose, measure: onCluster(runSlurmCount)},
		row{name: "mrrun: word count beside Spark's own", data: prose, measure: onCluster(runBesideSpark)},
		row{name: "mrrun: on Spark, word count", data: prose, measure: onCluster(runSparkCount)},
	)
}

// onCluster makes a measurement with $CLUSTER up, and the tools already on its hosts.
func onCluster(measure measurement) measurement { return onHosts(3, measure) }

// onHosts is onCluster for any number. Those after the third share one copy of the tools.
func onHosts(count int, measure measurement) measurement {
	up := fmt.Sprintf(`up "$CLUSTER" %d; mkdir "$CLUSTER/cache"
		for i in $(seq 4 %[1]d); do %s on "$CLUSTER" h$i ln -s "$CLUSTER/cache" .cache; done`, count, runHostsScript)
	return func() (figure string, met bool, err error) {
		if os.Geteuid() != 0 {
			return "not measured: the test cluster needs root", false, nil
		}
		dir, err := os.MkdirTemp("", "cluster")
		if err = errors.Join(err, os.Setenv("CLUSTER", dir)); err != nil {
			return "", false, err
		}
		if _, err := execute(`"$ROOT/scripts/cluster/install.sh"; `+runHostsScript+up, nil); err != nil {
			return "", false, err
		}
		if _, err = execute("echo | "+runOnHosts+"--dispatch even "+runTasks, nil); err == nil {
			figure, met, err = measure()
		}
		_, down := execute(`"$ROOT/scripts/cluster/slurm.sh" down "$CLUSTER"; `+runHostsScript+`down "$CLUSTER"`, nil)
		return figure, met, errors.Join(err, down)
	}
}

// GNU parallel gets shared connections, and a sample of the tasks: it takes minutes over all.
func runRemoteTasks() (string, bool, error) {
	const sample = 200
	ours, err := runTimes(runOnHosts + runTasks + "tasks.txt")
	theirs, theirErr := execute(fmt.Sprintf(`ssh="ssh -F $CLUSTER/ssh_config -o ControlMaster=auto -o ControlPersist=2 -o ControlPath=$CLUSTER/%%h"
		head -n %d tasks.txt | %s parallel -k --ssh "$ssh" -S 2/h1,2/h2,2/h3 echo`, sample, runAsDriver), nil)
	scaled := theirs.wall * 2000 / sample
	ratio := float64(scaled) / float64(ours[0])
	return fmt.Sprintf("%s; GNU parallel %s, scaled from %d tasks: %.1fx (at least 3x)", seconds(ours[0]), seconds(scaled), sample, ratio), ratio >= 3, errors.Join(err, theirErr)
}

func runStartUp() (ours, ssh time.Duration, err error) {
	times, err := runTimes("echo x | "+runOnHosts+runTasks, runAsDriver+`ssh -F "$CLUSTER/ssh_config" h1 echo x`)
	return times[0], times[1], err
}

func runWarmStart() (string, bool, error) {
	ours, ssh, err := runStartUp()
	return fmt.Sprintf("%s: %.1f times one ssh connection (at most 2)", seconds(ours), float64(ours)/float64(ssh)), ours <= 2*ssh, err
}

func runRemoteCount(file string, most float64) measurement {
	return func() (string, bool, error) {
		_, copyErr := execute(`cp prose.txt "$CLUSTER/driver"`, nil)
		startUp, _, startErr := runStartUp()
		times, err := runTimes(runOnHosts+runCount+file, "mrrun "+runCount+file)
		ratio := float64(times[0]-startUp) / float64(times[1])
		return fmt.Sprintf("%s; less %s of start-up, %.2f times the local %s (at most %g)", seconds(times[0]), seconds(startUp), ratio, seconds(times[1]), most),
			ratio <= most, errors.Join(copyErr, startErr, err)
	}
}

func runDataStays() (string, bool, error) {
	var percent float64
	err := runScan(`for host in h1 h2 h3; do head -n 600000 prose.txt | `+runHostsScript+`on "$CLUSTER" $host sh -c 'cat >mine'; done
		before=`+traffic+`
		`+runOnHosts+`-w -k1 --leave sorted -o "$CLUSTER/driver/index" h1:mine h2:mine h3:mine
		head -n 600000 prose.txt | wc -c | awk -v passed=$((`+traffic+` - before)) '{ print 100 * passed / (3 * $1) }'`, &percent)
	return fmt.Sprintf("%.3f%% of the shuffled bytes cross the driver (under 1%%)", percent), percent < 1, err
}

func runSlurmCount() (string, bool, error) {
	if _, err := execute(`"$ROOT/scripts/cluster/slurm.sh" up "$CLUSTER"`, nil); err != nil {
		return "", false, err
	}
	times, err := runTimes(`SLURM_CONF=$CLUSTER/slurm.conf `+runAsDriver+"salloc -Q -N3 --exclusive mrrun --slurm "+runCount+"prose.txt", "mrrun "+runCount+"prose.txt")
	return fmt.Sprintf("%s, salloc included; on this machine %s", seconds(times[0]), seconds(times[1])), true, err
}

// runOnce times a slow command that must print what the local word count does.
func runOnce(command string) (slow, local time.Duration, err error) {
	var theirs, ours bytes.Buffer
	slowly, err := execute(command, &theirs)
	times, localErr := runTimes("mrrun " + runCount + "prose.txt")
	_, outputErr := execute("mrrun "+runCount+"prose.txt", &ours)
	if err = errors.Join(err, localErr, outputErr); err == nil && !bytes.Equal(theirs.Bytes(), ours.Bytes()) {
		err = errors.New("the output differs from that of the local run")
	}
	return slowly.wall, times[0], err
}

func runBesideSpark() (string, bool, error) {
	spark, local, err := runOnce(runWithSpark + `bash -c '"$SPARK_HOME/bin/spark-submit" --master "local[*]" --driver-memory 4g --conf spark.ui.enabled=false \
		"$ROOT/scripts/bench/wordcount.py" prose.txt "$CLUSTER/counts" >&2'; cat "$CLUSTER"/counts/part-*`)
	ratio := float64(spark) / float64(local)
	return fmt.Sprintf("%s; Spark's DataFrames %s, start-up included: %.0fx (at least 10x)", seconds(local), seconds(spark), ratio), ratio >= 10, err
}

func runSparkCount() (string, bool, error) {
	spark, local, err := runOnce(runWithSpark + "mrrun --spark 'local[*]' " + runCount + "prose.txt")
	return fmt.Sprintf("%s, start-up included; without Spark %s", seconds(spark), seconds(local)), true, err
}
