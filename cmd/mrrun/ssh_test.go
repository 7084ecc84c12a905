//go:build cluster

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

func TestClusterSSHEqualsLocal(t *testing.T) {
	r := newRig(t)
	for _, host := range hostNames {
		r.on(host, `echo "printf 'Welcome, with no newline'; echo Hello >&2" >.bashrc`)
	}
	r.checkJobs()

	// With this machine among the hosts, from a pipe, into a directory.
	r.sh(`cat text | mrrun --ssh '` + r.SSH() + `' --hosts h1,1/root@h2,: --block 20K -k1 -w -o there; mrrun -k1 -w -o here text; diff -r here there`)
	if found := r.leftovers(); found != "" {
		t.Errorf("left on the hosts: %s", found)
	}
}

func TestClusterSSHLoginShells(t *testing.T) {
	r := newRig(t)
	clitest.Need(t, "fish")
	// The host's own /etc/passwd is replaced, in its private mount namespace.
	r.on("h1", `sed "/^root:/s|[^:]*$|$(command -v fish)|" /etc/passwd >passwd; mount --bind passwd /etc/passwd`)
	const name = `-it's $(touch made) "a" b`
	r.write(filepath.Join(r.Work, name), name+"\n")
	r.prefix = []string{"mrrun", "--ssh", r.SSH(), "--hosts", "h1", "--file", "./" + name}
	if got := r.succeeded(r.run("--each", `cat -- "$1"; basename "$SHELL"`, "--", name)); got != name+"\nfish\n" {
		t.Errorf("got %q", got)
	}
}

func TestClusterSSHShipsOnce(t *testing.T) {
	r := newRig(t)
	r.sh("head -c 3000000 /dev/urandom >lookup")
	sent := func() int {
		before := r.traffic()
		r.succeeded(r.run("--file", "lookup", "-m", "test -s lookup", "hot"))
		return r.traffic() - before
	}
	if cold, warm := sent(), sent(); cold < 9e6 || warm > 2e5 {
		t.Errorf("%d bytes on a cold start, and %d on a warm one", cold, warm)
	}
	// A cache that was cut short or changed is filled again.
	r.on("h1", `cd .cache/mrtools/hosts; truncate -s 1000 tools-*/mrrun; printf x 1<>$(echo file-*)`)
	r.prefix[4] = "h1"
	r.equalsLocal(r.run("--file", "lookup", "-m", "cksum <lookup", "hot"), "-m", "cksum <lookup", "hot")
}

func TestClusterSSHOtherArchitecture(t *testing.T) {
	r := newRig(t)
	r.on("h1", `mkdir fake; printf '#!/bin/sh\necho Linux riscv64\n' >fake/uname; chmod +x fake/uname; echo 'PATH=~/fake:/usr/bin:/bin' >.bashrc`)
	r.prefix[4] = "h1"
	r.failed(r.run("-m", "cat", "hot"), "cannot use h1", "riscv64", "install mrtools")
	r.on("h1", "mkdir -p .local/bin; cp "+clitest.Bin(t)+"/* .local/bin")
	if got := r.succeeded(r.run("-m", "command -v mrsort", "hot")); got != r.Disk+"/.local/bin/mrsort\n" {
		t.Errorf("the task found %s", got)
	}
}

func TestClusterSSHDataStaysOnHosts(t *testing.T) {
	r := newRig(t)
	for _, host := range hostNames {
		r.on(host, `for i in 1 2; do head -c 6000000 /dev/urandom | base64 | sed 's/../&\t/' >$i.log; done; gzip -1 2.log`)
	}
	inputs := []string{"h1:*.log*", "h2:~/*.log*", "h3:" + r.Disk + "/?.log*"}
	leave := append([]string{"-k1", "-n6", "--block=4M", "--leave", "sorted", "-o", "index"}, inputs...)
	want := r.sh(`for host in h1 h2 h3; do ` + r.SSH() + ` $host 'zcat -f *.log*'; done | mrrun -k1 -n6 | cksum`)
	r.succeeded(r.run("-m", "true", "hot")) // ships the tools
	throughDriver := func() int {
		before := r.traffic()
		r.succeeded(r.run(leave...))
		passed := r.traffic() - before
		if got := r.sh("mrrun --ssh '" + r.SSH() + "' --hosts h3,h2,h1 -m cat index | cksum"); got != want {
			t.Errorf("the parts have the sum %s, want %s", got, want)
		}
		return passed
	}
	const shuffled = 48e6
	if passed := throughDriver(); passed > shuffled/100 {
		t.Errorf("%d bytes passed through the driver", passed)
	}
	r.Do("isolate", "on")
	if passed := throughDriver(); passed < shuffled/2 {
		t.Errorf("only %d bytes passed through the driver, though the hosts cannot reach each other", passed)
	}
	r.Do("isolate", "off")

	// Parts of the same number meet on one host, and a smaller job leaves no stale ones.
	r.succeeded(r.run("-k1", "-n6", "--leave", "users", "-o", "users.index", "users"))
	r.succeeded(r.run("-k1", "-n6", "--leave", "events", "-o", "events.index", "events"))
	r.equalsLocal(r.run("-m", `mrjoin --sorted - $(printf users/part-%05d $MR_PART)`, "events.index"), "-n6", "--with", "users", "-r", `mrjoin --sorted - "$MR_WITH"`, "events")
	r.succeeded(r.run("-k1", "-n1", "--leave", "users", "-o", "other.index", "users"))
	if got := r.on("h1", "ls users") + r.on("h2", "ls users"); got != "part-00000\n" {
		t.Errorf("the hosts have %q", got)
	}
	r.failed(r.run("-m", "cat", "users.index"), "the part has changed")
	r.failed(r.run("-m", "cat", "h2:absent*"), "h2:absent*: file does not exist")
}

func TestClusterSSHDispatch(t *testing.T) {
	r := newRig(t)
	r.prefix[4] = "1/h1,1/h2,1/h3"
	counts := func(mode string) string {
		_, wait := r.begin(strings.Repeat("x\n", 12), "--dispatch", mode, "--each", `[ $MR_HOST != h1 ] || sleep 1; hostname`, "-r", "grep -c h1")
		return r.succeeded(wait())
	}
	if even, pull := counts("even"), counts("pull"); even != "4\n" || pull != "1\n" && pull != "2\n" {
		t.Errorf("the slow host ran %q tasks when even, and %q when pulling", even, pull)
	}
}

func TestClusterSSHHostsJoin(t *testing.T) {
	r := newRig(t)
	r.write(filepath.Join(r.Work, "hosts"), "# ours\r\n1/h1 # the first\r\n")
	r.prefix[4] = "@hosts"
	_, wait := r.begin("a\nb\n", "--each", r.gate()+"hostname")
	r.awaitAtGate("*-h1", 1)
	r.write(filepath.Join(r.Work, "hosts"), "1/h1\nh3\n")
	r.awaitAtGate("*-h3", 1)
	r.openGate()
	if got := r.succeeded(wait()); got != "h1\nh3\n" {
		t.Errorf("got %q", got)
	}
}

func TestClusterSSHRefusesUnknownHostKey(t *testing.T) {
	r := newRig(t)
	r.write(filepath.Join(r.Dir, "known_hosts"), "")
	r.failed(r.run("-m", "cat", "hot"), "Host key verification failed", "no host is left")
}
