//go:build cluster

package main

import (
	"fmt"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

// newFleetRig gives the nth host a log of n*1,000 requests of the last minutes, and an old copy.
func newFleetRig(t *testing.T) *rig {
	t.Helper()
	r := newRig(t)
	for i, host := range hostNames {
		r.on(host, fmt.Sprintf(`lines() { seq %d | sed "s|.*|192.0.2.1 - - [$(date -d "$1" +'%%d/%%b/%%Y:%%T %%z')] \"GET /& HTTP/1.1\" 500 1|"; }
			mkdir logs; lines '-1 min' >logs/access.log; lines '-1 day' | gzip >logs/access.log.2.gz; touch -d '-1 day' logs/access.log.2.gz`, 1000*(i+1)))
	}
	return r
}

var fleetQuestion = []string{"--from=clf", "--since=15m", "--where=status>=500", "--set=on=host()", "-k", "on", "-a", "count", "*:logs/access.log*"}

func TestClusterFleetAnswersWithoutAHost(t *testing.T) {
	r := newFleetRig(t)
	r.on("h2", "printf '192.0.2.1 - - [0' >>logs/access.log")
	if got := r.succeeded(r.run(fleetQuestion...)); got != "h1\t1000\nh2\t2000\nh3\t3000\n" {
		t.Errorf("the answer is %q", got)
	}

	// One host loses its cable halfway through its files, and then another is down from the start.
	stalls := `[ $MR_HOST != h2 -o $mapreduce_map_input_start = 0 ] || { ` + r.gate() + `}; sed "s/.*/$MR_HOST/"`
	_, wait := r.begin("", "--keep-going", "--host-timeout=2s", "--block=100K", "-m", stalls, "-a", "count", "*:logs/access.log")
	r.awaitAtGate("map-*", 1)
	r.Do("cable", "h2", "down")
	result := wait()
	if r.failed(result, "lost h2", "the answer leaves out h2"); result.Stdout != "h1\t1000\nh3\t3000\n" {
		t.Errorf("without h2 the answer is %q", result.Stdout)
	}
	r.Do("cable", "h2", "up")
	r.Do("crash", "h1")
	result = r.run(append([]string{"--keep-going", "--host-timeout=2s"}, fleetQuestion...)...)
	if r.failed(result, "cannot use h1", "the answer leaves out h1"); result.Stdout != "h2\t2000\nh3\t3000\n" {
		t.Errorf("without h1 the answer is %q", result.Stdout)
	}
}

func TestClusterFleetIsRotatedDuringJobs(t *testing.T) {
	clitest.Need(t, "logrotate")
	r := newFleetRig(t)
	for i, mode := range []string{"create\n compress", "copytruncate\n compress", "copytruncate"} {
		r.on(hostNames[i], fmt.Sprintf(`rm logs/*.gz; printf '%%s {\n rotate 100000\n nomissingok\n %s\n}\n' "$PWD/logs/access.log" >conf
			(while [ ! -e stop ]; do logrotate -f -s state conf; sleep 0.2; done) >/dev/null 2>&1 &`, mode))
	}
	for range 8 {
		result := r.run(append([]string{"--block=20K"}, fleetQuestion...)...)
		if got := r.succeeded(result); got != "h1\t1000\nh2\t2000\nh3\t3000\n" {
			t.Errorf("the answer is %q: %s", got, result.Stderr)
		}
	}
	for _, host := range hostNames {
		if files := strings.Fields(r.on(host, "touch stop; ls logs")); len(files) < 3 {
			t.Errorf("%s has hardly rotated: %q", host, files)
		}
	}
}
