//go:build cluster

package main

import (
	"fmt"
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
	r.succeeded(r.run("--dispatch=even", "-m", "true", "hot")) // ships the tools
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
	// h1 stays in its first task until the others have run all that they can get.
	for _, row := range []struct {
		dispatch string
		others   int
		onH1     string
	}{{"even", 8, "4\n"}, {"pull", 11, "1\n"}} {
		r.sh("rm -f ../at-* ../open")
		task := fmt.Sprintf(`if [ $MR_HOST = h1 ]; then %[1]sfi; until ls %[2]s/at-*-h1 &>/dev/null; do sleep 0.05; done; touch %[2]s/at-done-$MR_TASK; hostname`, r.gate(), r.Dir)
		_, wait := r.begin(strings.Repeat("x\n", 12), "--dispatch", row.dispatch, "--each", task, "-r", "grep -c h1")
		r.awaitAtGate("done-*", row.others)
		r.openGate()
		if got := r.succeeded(wait()); got != row.onH1 {
			t.Errorf("under %s, the slow host ran %q tasks", row.dispatch, got)
		}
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

func TestClusterSSHThirtyHostsBehindOne(t *testing.T) {
	r := newRig(t)
	r.Do("crash", "h1")
	r.sh("echo MaxStartups 3 >>../h1.sshd_config") // by default it turns connections away at random
	r.Do("boot", "h1")
	r.succeeded(r.run("--dispatch=even", "-m", "true", "hot")) // ships the tools
	config := filepath.Join(r.Dir, "ssh_config")
	r.write(config, "Host behind*\nHostName 192.0.2.12\nProxyJump h1\nHost nowhere\nHostName 192.0.2.13\nPort 1\nProxyJump h1\n"+r.read("../ssh_config"))
	var hosts []string
	for i := range 30 {
		hosts = append(hosts, fmt.Sprint("1/behind", i))
	}
	r.prefix[4] = strings.Join(hosts, ",")
	_, wait := r.begin(strings.Repeat("x\n", 30), "--dispatch=even", "--each", "echo $MR_HOST", "-r", "sort -u | wc -l")
	if result := wait(); result.Stdout != "30\n" || result.Stderr != "" {
		t.Errorf("hosts that ran a task: %s%s", result.Stdout, result.Stderr)
	}
	if !strings.Contains(r.read("../h1.log"), "MaxStartups") {
		t.Error("the jump host turned nobody away")
	}

	// A host that is down is not tried again.
	logins := func() int { return strings.Count(r.read("../h1.log"), "Accepted") }
	before := logins()
	r.prefix[4] = "nowhere"
	r.failed(r.run("-m", "cat", "hot"), "cannot use nowhere", "Connection refused")
	if logins() != before+1 {
		t.Errorf("it was tried %d times", logins()-before)
	}
}

func TestClusterSSHUnfitCache(t *testing.T) {
	r := newRig(t)
	r.on("h1", "mkdir .cache; mount -t tmpfs -o noexec cache .cache")
	r.on("h2", "mkdir .cache; mount -t tmpfs -o size=5m cache .cache; mount -o remount,noexec .")
	r.on("h3", "for dir in . /var/tmp /dev/shm; do mount -o remount,noexec $dir; done")
	r.prefix[4] = "h1,h2"
	for _, most := range []int{1 << 30, 2e5} { // the second run finds the tools
		before := r.traffic()
		_, wait := r.begin("a\nb\n", "--dispatch=even", "--each", "command -v mrsort | sed 's/-0.*//'")
		if got, sent := r.succeeded(wait()), r.traffic()-before; got != r.Disk+"/mrtools\n/var/tmp/mrtools\n" || sent > most {
			t.Errorf("after %d bytes, the tools are in %q", sent, got)
		}
	}
	if left := r.on("h2", "find .cache -type f"); left != "" {
		t.Errorf("the full disk keeps %s", left)
	}

	// Shipped files lie in TMPDIR, which on h2 is noexec.
	r.write(filepath.Join(r.Work, "map.sh"), "#!/bin/sh\ncat\n")
	r.sh("chmod +x map.sh")
	r.prefix[4] = "h2"
	r.failed(r.run("--file=map.sh", "-m", "./map.sh", "hot"), "noexec; write /bin/sh ./map.sh")
	r.equalsLocal(r.run("--file=map.sh", "-m", "/bin/sh ./map.sh", "hot"), "-m", "cat", "hot")

	r.prefix[4] = "h3"
	r.failed(r.run("-m", "cat", "hot"), "cannot use h3", "/var/tmp/mrtools-0", "XDG_CACHE_HOME")
	r.on("h3", "echo export XDG_CACHE_HOME=/run >.bashrc; mount -o remount,exec /run")
	r.equalsLocal(r.run("-m", "cat", "hot"), "-m", "cat", "hot")
}

func TestClusterSSHSharedHome(t *testing.T) {
	r := newRig(t)
	for _, host := range hostNames {
		r.on(host, "mkdir -p .cache ../home; mount --bind ../home .cache")
	}
	// Each worker must be running the one copy that stays.
	_, wait := r.begin("a\nb\nc\n", "--dispatch=even", "--each", "stat -L -c %i /proc/$PPID/exe", "-r", "uniq")
	if got, want := r.succeeded(wait()), r.sh("stat -c %i ../home/mrtools/hosts/tools-*/mrrun"); got != want {
		t.Errorf("the workers run the files %q, not %q", got, want)
	}
}

func TestClusterSSHBackgroundChildren(t *testing.T) {
	r := newRig(t)
	_, wait := r.begin("a\nb\nc\n", "--each", "sleep 600 & sleep 600 &>/dev/null & echo $1")
	if got, left := r.succeeded(wait()), r.leftovers(); got != "a\nb\nc\n" || left != "" {
		t.Errorf("got %q, and on the hosts is %q", got, left)
	}
}

func TestClusterSSHPortsAndIPv6(t *testing.T) {
	r := newRig(t)
	r.sh("ip address add 2001:db8::1/64 dev switch nodad")
	for _, host := range hostNames {
		address := "2001:db8::1" + host[1:]
		r.on(host, fmt.Sprintf(`echo %[1]s >mine; ip address add %[2]s/64 dev eth0 nodad
			sed 's/^Listen.*/ListenAddress [%[2]s]:22\nListenAddress 192.0.2.1%[3]s:2222\nListenAddress [%[2]s]:2222/' ../%[1]s.sshd_config >config
			/usr/sbin/sshd -f $PWD/config`, host, address, host[1:]))
		r.sh(fmt.Sprintf(`echo "%[1]s,[%[1]s]:2222,[192.0.2.1%[2]s]:2222 $(cat ../%[3]s.key.pub)" >>../known_hosts`, address, host[1:], host))
	}
	r.prefix[4] = "2001:db8::11,h2:2222,2/ssh://root@[2001:db8::13]:2222"
	got := r.succeeded(r.run("-n1", "-k1", "-m", `sed "s/$/ ${SSH_CONNECTION#* * }/"`, "[2001:db8::11]:mine", "h2:2222:m*", "[2001:db8::13]:2222:~/mine"))
	if got != "h1 2001:db8::11 22\nh2 192.0.2.12 2222\nh3 2001:db8::13 2222\n" {
		t.Errorf("got %q", got)
	}
}
