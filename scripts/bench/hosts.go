package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const tailOnHosts = runAsDriver + `mrtail --ssh "ssh -F $CLUSTER/ssh_config" `

func init() {
	add(
		row{name: "mrtail: --hosts, a 500 MB backlog of random letters", data: []string{"backlog.tsv"}, measure: onCluster(hostsBacklog("backlog.tsv"))},
		row{name: "mrtail: --hosts, a 400 MB backlog of an access log", data: []string{"access.log"}, measure: onCluster(hostsBacklog("access.log"))},
		row{name: "mrtail: --hosts, the random letters over a link of 1 Gbit/s", data: []string{"backlog.tsv"}, measure: onCluster(overGigabit(hostsBacklog("backlog.tsv")))},
		row{name: "mrtail: --hosts, the access log over a link of 1 Gbit/s", data: []string{"access.log"}, measure: onCluster(overGigabit(hostsBacklog("access.log")))},
		row{name: "mrtail: --hosts, -f on three", measure: onCluster(hostsFollowing(3))},
		row{name: "mrtail: --hosts, -f on fifty", measure: onHosts(50, hostsFollowing(50))},
		row{name: "mrtail: --hosts, -f on 200, most of them other names for one", measure: onCluster(withAliases(hostsFollowing(200)))},
	)
}

// withAliases makes h4 and all later names lead to h3. Each still gets a connection and a worker.
func withAliases(measure measurement) measurement {
	return func() (string, bool, error) {
		if _, err := execute(`printf 'Host h*\nHostName 192.0.2.13\n' >>"$CLUSTER/ssh_config"`, nil); err != nil {
			return "", false, err
		}
		return measure()
	}
}

// overGigabit slows h1's link. Otherwise only the cores limit it, and both of its ends share those.
func overGigabit(measure measurement) measurement {
	return func() (string, bool, error) {
		if _, err := execute(runHostsScript+`on "$CLUSTER" h1 tc qdisc add dev eth0 root tbf rate 1gbit burst 512k latency 20ms`, nil); err != nil {
			return "", false, err
		}
		return measure()
	}
}

func hostsBacklog(log string) measurement {
	return func() (string, bool, error) {
		times, err := runTimes(`rm -rf "$CLUSTER/driver/st"; `+tailOnHosts+`--hosts h1 --state "$CLUSTER/driver/st" -c 'wc -l' "h1:$PWD/`+log+`"`,
			runAsDriver+`ssh -F "$CLUSTER/ssh_config" h1 cat "$PWD/`+log+`" | wc -l`)
		ratio := float64(times[1]) / float64(times[0])
		return fmt.Sprintf("%s; ssh and cat %s: %.2fx (at least 1x)", seconds(times[0]), seconds(times[1]), ratio), ratio >= 1, err
	}
}

// hostsFollowing measures the delay of a line under a short --every, and the cost of idle hosts under the default one.
func hostsFollowing(hosts int) measurement {
	const every, idle = 20 * time.Millisecond, 10 * time.Second
	return func() (figure string, met bool, err error) {
		var delays []time.Duration
		err = followHosts(hosts, every, func(f *followedHosts) (err error) {
			delays, err = f.delays(300)
			return err
		})
		if err != nil {
			return "", false, err
		}
		slow := delays[len(delays)*99/100]
		figure = fmt.Sprintf("with --every %v a line takes %s, and %s at the 99th percentile (at most 100 ms more)", every, seconds(delays[len(delays)/2]), seconds(slow))
		err = followHosts(hosts, time.Second, func(f *followedHosts) error {
			there, here, mib, err := f.idleCost(idle)
			figure += fmt.Sprintf("; all answer after %s; idle, each costs %.2f%% of a core there (under 1%%), and here %.2f%% and %.1f MiB (under 10)", seconds(f.startUp), there, here, mib)
			met = slow <= every+100*time.Millisecond && there < 1 && mib < 10
			return err
		})
		return figure, met, err
	}
}

// followedHosts is a mrtail -f that has caught up with a log on each host.
type followedHosts struct {
	logs    []string
	out     *bufio.Reader
	startUp time.Duration
}

func followHosts(hosts int, every time.Duration, use func(*followedHosts) error) error {
	dir, err := os.MkdirTemp(os.Getenv("CLUSTER"), "logs")
	if err != nil {
		return err
	}
	f := &followedHosts{}
	var names, operands []string
	for i := range hosts {
		name := "h" + strconv.Itoa(i+1)
		log := filepath.Join(dir, name, "app.log")
		names = append(names, name)
		operands = append(operands, name+":"+log)
		f.logs = append(f.logs, log)
		if err := cmp.Or(os.Mkdir(filepath.Dir(log), 0o777), os.WriteFile(log, []byte("first\n"), 0o666)); err != nil {
			return err
		}
	}
	for _, i := range []int{0, 1, 2, hosts - 1} { // which sends them the tools, also those that mrrun has left out
		if _, err := execute(tailOnHosts+"--hosts "+names[i]+" "+operands[i], nil); err != nil {
			return err
		}
	}
	args := []string{"-f", "--every", every.String(), "--state", filepath.Join(dir, "st"), "-c", "cat", "--hosts", strings.Join(names, ",")}
	cmd := exec.Command("bash", slices.Concat([]string{"-c", "exec " + tailOnHosts + `"$@"`, "bash"}, args, operands)...)
	cmd.Stderr = os.Stderr
	stdout, err := cmd.StdoutPipe()
	start := time.Now()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		return err
	}
	defer func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() }()
	f.out = bufio.NewReader(stdout)
	if _, err := f.out.Discard(hosts * len("first\n")); err != nil {
		return err
	}
	f.startUp = time.Since(start)
	return use(f)
}

// delays times lines until their batches have committed, and returns the times in order.
func (f *followedHosts) delays(lines int) (delays []time.Duration, err error) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range lines {
		time.Sleep(time.Duration(rng.Int64N(int64(20 * time.Millisecond))))
		delay, err := timeLine(f.logs[rng.IntN(len(f.logs))], f.out)
		if err != nil {
			return nil, err
		}
		delays = append(delays, delay)
	}
	slices.Sort(delays)
	return delays, nil
}

// idleCost returns, for one host, the percent of a core that all its processes use and that the driver's do, and
// the driver's memory.
func (f *followedHosts) idleCost(length time.Duration) (there, here, mib float64, err error) {
	host, err := processesOf("h1")
	driver, driverErr := processesOf("driver")
	if err = cmp.Or(err, driverErr); err != nil {
		return 0, 0, 0, err
	}
	percent := func(pids []int) (total float64) {
		for _, pid := range pids {
			used, cpuErr := cpuTimeOf(pid)
			total, err = total+100*float64(used)/float64(length), cmp.Or(err, cpuErr)
		}
		return total
	}
	there, here = -percent(host), -percent(driver)
	time.Sleep(length)
	there, here = there+percent(host), here+percent(driver)
	var files []string
	for _, pid := range driver {
		files = append(files, fmt.Sprintf("/proc/%d/smaps_rollup", pid))
	}
	err = cmp.Or(err, runScan(`awk '$1 == "Pss:" { kib += $2 } END { print kib / 1024 }' `+strings.Join(files, " "), &mib))
	return there, here / float64(len(f.logs)), mib / float64(len(f.logs)), err
}

func processesOf(namespace string) (pids []int, err error) {
	var out bytes.Buffer
	_, err = execute(`ip netns pids "mrtools-${CLUSTER##*/}-`+namespace+`"`, &out)
	for word := range strings.FieldsSeq(out.String()) {
		pid, parseErr := strconv.Atoi(word)
		pids, err = append(pids, pid), cmp.Or(err, parseErr)
	}
	return pids, err
}
