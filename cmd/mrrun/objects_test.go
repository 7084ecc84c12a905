//go:build cluster

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mrtools/internal/clitest"
	"mrtools/internal/clustertest"
	"mrtools/internal/s3test"
)

// withStore starts an S3 server, and puts the sample inputs there. The driver has the credentials in its environment,
// and each host in files of its own.
func (r *rig) withStore() *s3test.Server {
	r.t.Helper()
	server := s3test.Start(r.t, clustertest.StoreAddress, r.StoreWrapper()...)
	r.Env = append(r.Env, server.Env...)
	for _, host := range hostNames {
		r.on(host, fmt.Sprintf(`export %s; mkdir .aws
			printf '[default]\naws_access_key_id=%%s\naws_secret_access_key=%%s\n' $AWS_ACCESS_KEY_ID $AWS_SECRET_ACCESS_KEY >.aws/credentials
			printf '[default]\nregion=%%s\nendpoint_url=%%s\n' $AWS_REGION $AWS_ENDPOINT_URL >.aws/config`, strings.Join(server.Env, " ")))
	}
	r.sh("gzip -k text; for file in text text.gz events users; do mrcat -o s3://test/in/$file $file; done")
	return server
}

// outputKeys lists the objects of s3://test/out, and the unfinished uploads, as the server has them.
func (r *rig) outputKeys() []string {
	r.t.Helper()
	return strings.Fields(r.sh(`for query in 'list-type=2&prefix=out' 'prefix=out&uploads='; do
		curl -fsS --noproxy '*' --aws-sigv4 aws:amz:us-east-1:s3 -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD' "$AWS_ENDPOINT_URL/test?$query"
	done | { grep -Po '<Key>\K[^<]*' || :; }`))
}

// checkStoreJobs runs jobs from the store to the store, and demands the parts that they give on local files.
func (r *rig) checkStoreJobs() {
	r.t.Helper()
	for _, job := range [][]string{
		{"text*", "-n3", "-m", "mrmap --words", "-a", "count"},
		{"events", "-n3", "--ordered", "-k2", "--compress=zstd"},
		{"users", "-m", "cut -f1"},
	} {
		options := append([]string{"--block=100K"}, job[1:]...)
		r.succeeded(clitest.Run(r.t, r.Command("bash", append([]string{"-c", `mrrun "$@" -o want ` + job[0], "bash"}, options...)...), ""))
		r.succeeded(r.run(append(options, "-o", "s3://test/out", "s3://test/in/"+job[0])...))
		r.sh("cmp <(mrcat s3://test/out) <(mrcat want)")
		if got, want := r.outputKeys(), strings.Fields(r.sh("ls -A want")); len(got) != len(want) {
			r.t.Errorf("%s left %q, for %q", job, got, want)
		}
	}
}

// checkNoCredentials looks at the arguments of all processes while a job runs, and at all that it writes.
func (r *rig) checkNoCredentials(more ...string) {
	r.t.Helper()
	const find = `grep -rlaF -e "$AWS_ACCESS_KEY_ID" -e "$AWS_SECRET_ACCESS_KEY" `
	job := append([]string{"-n2", "--progress", "--trace=report/trace.json", "-r", r.gate() + "cat", "-o", "report/out", "s3://test/in/events"}, more...)
	r.sh("mkdir report")
	_, wait := r.begin("", job...)
	r.awaitAtGate("reduce-*", 1)
	if found := r.sh(`ps -eww -o args= >report/arguments; ` + find + `report || :`); found != "" {
		r.t.Errorf("while the job runs, a credential is in %s", found)
	}
	r.openGate()
	result := wait()
	r.succeeded(result)
	r.write(filepath.Join(r.Work, "report", "stderr"), result.Stderr+r.run("-m", "cat", "s3://test/absent").Stderr)
	if found := r.sh(`test -s report/trace.json; ` + find + `report || :`); found != "" {
		r.t.Errorf("a credential is in %s", found)
	}
}

func TestClusterStoreOverSSH(t *testing.T) {
	r := newLoneRig(t)
	r.withStore()
	r.checkStoreJobs()
	r.checkNoCredentials("--resume", "--joblog=report/log")

	const size = 48e6
	r.sh(`head -c 36000000 /dev/urandom | base64 | mrcat -o s3://test/in/large`)
	before := r.traffic()
	r.succeeded(r.run("-k1", "-n6", "--block=8M", "-o", "s3://test/sorted", "s3://test/in/large"))
	if passed := r.traffic() - before; passed > size/100 {
		t.Errorf("%d bytes passed through the driver", passed)
	}

	// The driver's credentials are of no use to a host.
	r.on("h1", "rm .aws/credentials")
	r.prefix[4] = "h1"
	r.failed(r.run("-m", "cat", "s3://test/in/text"), "s3://test/in/text", "credentials")
}

func TestClusterStoreOnSlurm(t *testing.T) {
	r := newLoneRig(t).onSlurm()
	r.withStore()
	r.checkStoreJobs()
	r.checkNoCredentials("--resume", "--joblog=report/log")
}

func TestClusterStoreOnSpark(t *testing.T) {
	r := newSparkRig(t)
	r.withStore()
	r.checkStoreJobs()
	r.checkNoCredentials()
}

func TestClusterStoreLosses(t *testing.T) {
	r := newLoneRig(t)
	server := r.withStore()
	r.prefix[4] = "1/h1,1/h2,1/h3"
	// Each reducer has written enough for an upload to have begun when it reaches the gate.
	const bulk = "yes $MR_PART | head -c 40000000 || :; "
	job := func(reducer string) []string {
		return []string{"-n3", "--block=50K", "--host-timeout=3s", "--retries=1", "-r", bulk + r.gate() + reducer, "s3://test/in/events"}
	}
	begin := func(reducer string) (driver *exec.Cmd, wait func() clitest.Result) {
		r.sh("rm -f ../at-* ../open")
		driver, wait = r.begin("", append(job(reducer), "-o", "s3://test/out")...)
		r.awaitAtGate("reduce-*", 3)
		return driver, wait
	}
	_, wait := begin("cat")
	r.openGate()
	r.succeeded(wait())
	old, oldKeys := r.sh("mrcat s3://test/out | cksum"), r.outputKeys()
	checkOld := func(after string) {
		t.Helper()
		if got := r.sh("mrcat s3://test/out | cksum"); got != old {
			t.Errorf("after %s, the output has the sum %s, not %s", after, got, old)
		}
	}

	driver, wait := begin("tac")
	_ = driver.Process.Kill()
	wait()
	eventually(t, "the killed job has left nothing", func() bool { return slices.Equal(r.outputKeys(), oldKeys) })
	checkOld("kill -9")

	_, wait = begin("tac")
	r.Do("crash", "h2")
	r.openGate()
	r.succeeded(wait())
	r.equalsLocal(clitest.Run(t, r.Command("mrcat", "s3://test/out"), ""), job("tac")...)
	if keys := r.outputKeys(); len(keys) != len(oldKeys) {
		t.Errorf("after the loss of a host, the store has %q", keys)
	}

	r.prefix[4], old = "2/h1,1/h3", r.sh("mrcat s3://test/out | cksum")
	_, wait = begin("cat")
	server.Kill()
	r.openGate()
	r.failed(wait(), "s3://test/")
	server.Restart()
	checkOld("the loss of the server")
}
