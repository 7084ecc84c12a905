// Package clustertest gives a test a cluster of its own: three hosts with real sshd, in network
// namespaces. See scripts/cluster/hosts.sh.
package clustertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"mrtools/internal/clitest"
)

// Hosts is the cluster's hosts, as --hosts takes them.
const Hosts = "h1,h2,h3"

// Cluster lasts as long as its test.
type Cluster struct {
	Dir  string   // all hosts see what is in it, but for Work and Disk
	Work string   // where the driver's commands run; the hosts cannot see it
	Disk string   // each host's own HOME and TMPDIR
	Env  []string // for the driver's commands

	t       testing.TB
	wrapper []string // runs the driver's commands
}

// Up makes a cluster, or skips the test.
func Up(t testing.TB) *Cluster {
	t.Helper()
	clitest.Need(t, "ssh", "/usr/sbin/sshd", "ip", "nsenter", "unshare", "pgrep")
	if os.Geteuid() != 0 {
		clitest.Missing(t, "making network namespaces needs root")
	}
	dir, err := os.MkdirTemp("", "cluster") //nolint:usetesting // munge wants a short path that all can enter
	if err != nil {
		t.Fatal(err)
	}
	c := &Cluster{Dir: dir, Work: filepath.Join(dir, "driver"), Disk: filepath.Join(dir, "disk"), t: t}
	c.Do("up")
	t.Cleanup(func() { c.Do("down") })
	return c
}

func (c *Cluster) script(name string) string {
	return filepath.Join(clitest.Root(c.t), "scripts", "cluster", name)
}

// Do runs an action of hosts.sh, such as "crash", "h2", and returns its output.
func (c *Cluster) Do(action string, args ...string) string {
	c.t.Helper()
	return clitest.Output(c.t, "", c.script("hosts.sh"), append([]string{action, c.Dir}, args...)...)
}

// SSH returns the value for --ssh.
func (c *Cluster) SSH() string { return "ssh -F " + filepath.Join(c.Dir, "ssh_config") }

// Command prepares a program, or one of the tools, to run as the driver.
func (c *Cluster) Command(name string, args ...string) *exec.Cmd {
	cmd := clitest.Command(c.t, c.script("hosts.sh"), slices.Concat([]string{"driver", c.Dir}, c.wrapper, []string{name}, args)...)
	cmd.Dir, cmd.Env = c.Work, append(cmd.Env, c.Env...)
	return cmd
}

// StoreAddress is for a server that the driver and all hosts can reach.
const StoreAddress = "192.0.2.20"

// StoreWrapper returns the words that run a command at StoreAddress.
func (c *Cluster) StoreWrapper() []string { return []string{c.script("hosts.sh"), "store", c.Dir} }

// Slurm makes the hosts the nodes of a Slurm cluster, or skips the test.
func (c *Cluster) Slurm() {
	c.t.Helper()
	clitest.Need(c.t, "slurmctld", "slurmd", "munged", "salloc")
	c.t.Cleanup(func() { clitest.Output(c.t, "", c.script("slurm.sh"), "down", c.Dir) })
	clitest.Output(c.t, "", c.script("slurm.sh"), "up", c.Dir)
	c.Env = append(c.Env, "SLURM_CONF="+filepath.Join(c.Dir, "slurm.conf"))
}

// SparkMaster has Spark start two executor processes beside its driver.
const SparkMaster = "local-cluster[2,1,1024]"

// Spark lets the driver's commands find the Spark of install.sh, or skips the test.
func (c *Cluster) Spark() {
	c.t.Helper()
	clitest.Need(c.t, "java")
	if exec.Command(c.script("spark.sh"), c.Dir, "true").Run() != nil {
		clitest.Missing(c.t, "Spark is not installed; run scripts/cluster/install.sh")
	}
	c.wrapper = []string{c.script("spark.sh"), c.Dir}
	// A JVM that lives for seconds spends half of its time on optimising and verifying code.
	c.Env = append(c.Env, "JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote")
}
