//go:build cluster

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"mrtools/internal/clitest"
	"mrtools/internal/clustertest"
)

func newSlurmRig(t *testing.T) *rig {
	t.Helper()
	return newRig(t).onSlurm()
}

func (r *rig) onSlurm() *rig {
	r.t.Helper()
	r.Slurm()
	r.prefix = []string{"salloc", "--quiet", "--nodes=3", "--exclusive", "--no-kill", "mrrun", "--slurm"}
	return r
}

func TestClusterSlurmEqualsLocal(t *testing.T) {
	r := newSlurmRig(t)
	r.checkJobs()

	// Under sbatch, slots and memory are those of the allocation.
	r.write(filepath.Join(r.Dir, "list"), "a\nb\nc\nd\n")
	r.sh(`cd ..; sbatch --quiet --wait --nodes=2 --ntasks-per-node=1 --mem=800M --output=batch.out --wrap "mrrun --slurm --dispatch=even --each 'echo \$1 \$(hostname) \$MR_MEMORY' list"`)
	if got := r.read("../batch.out"); got != "a h1 104857600B\nb h2 104857600B\nc h1 104857600B\nd h2 104857600B\n" {
		t.Errorf("got %q", got)
	}
}

func TestClusterSlurmAllocations(t *testing.T) {
	r := newSlurmRig(t)
	r.write(filepath.Join(r.Dir, "list"), "a\nb\n")
	// Each node tells its CPUs, its GPUs, and the job's megabytes there, of which one task's tool gets an eighth.
	const job = ` mrrun --slurm -P1 --dispatch=even --each 'echo $(nproc) ${SLURM_GPUS_ON_NODE-0} $((${MR_MEMORY%B} * 8 >> 20))' list`
	for allocation, want := range map[string]string{
		"salloc -Q -N2 --exclusive":                                   "2 2 2000\n2 2 2000\n",
		"salloc -Q -N2":                                               "1 0 1000\n1 0 1000\n",
		"salloc -Q -N2 -n3 --mem-per-cpu=400":                         "2 0 800\n1 0 400\n",
		"salloc -Q -N2 --gpus=3":                                      "1 2 1000\n1 1 1000\n",
		"salloc -Q -N2 --gpus=2":                                      "1 1 1000\n1 1 1000\n",
		"salloc -Q -N2 --gpus=2 --mem-per-gpu=600":                    "1 1 600\n1 1 600\n",
		"salloc -Q -N2 --gpus=4 --ntasks-per-gpu=1":                   "2 2 2000\n2 2 2000\n",
		"salloc -Q -N2 -n4 --gpus-per-task=1":                         "2 2 2000\n2 2 2000\n",
		"salloc -Q -N2 -n4 srun -Q -N1 -n1 -c1 --cpu-bind=cores":      "2 0 2000\n2 0 2000\n",
		"salloc -Q -N2 -n3 srun -Q -N1 -n1 -wh1 --cpu-bind=map_cpu:1": "2 0 2000\n1 0 1000\n",
		"salloc -Q -N2 env SLURM_LABELIO=1 SRUN_CPUS_PER_TASK=64":     "1 0 1000\n1 0 1000\n",
	} {
		if result := clitest.Run(t, r.Command("bash", "-c", "cd ..; "+allocation+job), ""); result.Stdout != want || result.Stderr != "" {
			t.Errorf("%s gave %q, want %q: %s", allocation, result.Stdout, want, result.Stderr)
		}
	}
}

func TestClusterSlurmShufflesDirectly(t *testing.T) {
	r := newSlurmRig(t)
	for _, host := range hostNames {
		r.on(host, `head -c 9000000 /dev/urandom | base64 >mine`)
	}
	r.succeeded(r.run("--dispatch=even", "-m", "true", "hot")) // ships the tools
	before := r.traffic()
	got := r.succeeded(r.run("-n1", "-r", "wc -c", "h1:"+r.Disk+"/mine", "h2:"+r.Disk+"/mine", "h3:"+r.Disk+"/mine"))
	if passed := r.traffic() - before; got != "36473685\n" || passed > 1e6 {
		t.Errorf("%d bytes passed through the driver, of %s", passed, got)
	}
}

func TestClusterSlurmCancel(t *testing.T) {
	r := newSlurmRig(t)
	_, wait := r.begin("", "--block=20K", "--file=hot", "-m", "sleep 600 & "+r.gate(), "text")
	r.awaitAtGate("*", 6)
	r.sh("scancel --user=root")
	if wait().Status == 0 {
		t.Error("the cancelled job succeeded")
	}
	r.awaitClean()
}

func TestClusterSlurmNodeIsLost(t *testing.T) {
	r := newSlurmRig(t)
	job := []string{"--block=20K", "-m", "mrmap --words", "-r", r.gate() + "uniq -c", "text"}
	_, wait := r.begin("", append(job, "--host-timeout=3s")...)
	r.awaitAtGate("reduce-*", 6)
	r.Do("crash", "h2")
	r.sh("scontrol update nodename=h2 state=down reason=crashed")
	r.openGate()
	r.equalsLocal(wait(), job...)
}

func newSparkRig(t *testing.T) *rig {
	t.Helper()
	r := newLoneRig(t)
	r.Spark()
	r.prefix = []string{"mrrun", "--spark", clustertest.SparkMaster}
	return r
}

func TestClusterSparkEqualsLocal(t *testing.T) { newSparkRig(t).checkJobs() }

func TestClusterSparkFailure(t *testing.T) {
	r := newSparkRig(t)
	r.prefix[2] = "local[2]"
	r.failed(r.run("--no-split", "-o", "out", "-m", "cat; echo last words >&2; exit 3", "-k1", "text"), "map-0 (text bytes 0-", "after 3 attempts", "status 3", "| last words")
	if found := r.sh("ls -A | grep out || :"); found != "" {
		t.Errorf("left behind: %s", found)
	}
	r.prefix[2] = "nonsense"
	r.failed(r.run("-m", "cat", "text"), "spark-submit failed", "Master must")
}

func TestClusterSparkReadsALargePartOnce(t *testing.T) {
	r := newSparkRig(t)
	r.write(filepath.Join(r.Work, "spark-defaults.conf"), "spark.rdd.compress false\nspark.eventLog.enabled true\nspark.eventLog.compress false\nspark.eventLog.dir "+r.Work+"\n")
	r.write(filepath.Join(r.Work, "counts"), "3\n22000000\n4\n5\n")
	const size = 187e6 // of the second part: three slices
	got := r.sh(`SPARK_CONF_DIR=$PWD mrrun --spark 'local[2]' --block=1 -m 'xargs seq' counts | cksum`)
	if want := r.sh(`xargs -n1 seq <counts | cksum`); got != want {
		t.Errorf("the output has the sum %s, want %s", got, want)
	}
	read, _ := strconv.ParseFloat(strings.TrimSpace(r.sh(`grep -rho '"Input Metrics":{"Bytes Read":[0-9]*' *local-* | mrreduce -t: -a sum:3`)), 64)
	if read < size/2 || read > 1.5*size {
		t.Errorf("Spark read %.0f bytes of its stored output", read)
	}
}

// executorOf finds the executor above a task's process.
func executorOf(t *testing.T, pid string) int {
	t.Helper()
	for {
		status, err := os.ReadFile("/proc/" + pid + "/status")
		if err != nil {
			t.Fatal(err)
		}
		if command, _ := os.ReadFile("/proc/" + pid + "/cmdline"); strings.Contains(string(command), "CoarseGrainedExecutorBackend") {
			executor, _ := strconv.Atoi(pid)
			return executor
		}
		_, parent, _ := strings.Cut(string(status), "PPid:")
		pid = strings.Fields(parent)[0]
	}
}

func TestClusterSparkExecutorIsLost(t *testing.T) {
	r := newSparkRig(t)
	job := []string{"--block=50K", "-n4", "-m", "mrmap --words | cat", "-r", "echo $$ >" + r.Work + "/task$MR_PART; " + r.gate() + "uniq -c", "text"}
	_, wait := r.begin("", job...)
	r.awaitAtGate("reduce-0-*", 1)
	if err := syscall.Kill(executorOf(t, strings.TrimSpace(r.read("task0"))), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	r.openGate()
	r.equalsLocal(wait(), job...)
}

func TestClusterSparkRefusesMixedRunsOfAMapper(t *testing.T) {
	r := newSparkRig(t)
	// Parts 0 and 1 are done, one on each executor, when one executor is lost with its half of the maps.
	r.write(filepath.Join(r.Work, "two"), "a\nb\n")
	mapper := fmt.Sprintf(`touch %[1]s/map$MR_PART; until [ -e %[1]s/map0 -a -e %[1]s/map1 ]; do sleep 0.05; done; shuf -i 1-1000000 -n 1000`, r.Work)
	reducer := fmt.Sprintf(`echo $$ >%s/task$MR_PART; if [ $MR_PART -ge 2 ]; then %sfi; until [ -e %[1]s/task0 -a -e %[1]s/task1 ]; do sleep 0.05; done; cat`, r.Work, r.gate())
	_, wait := r.begin("", "--block=1", "-n4", "-m", mapper, "-r", reducer, "-o", "out", "two")
	r.awaitAtGate("reduce-*", 2)
	if err := syscall.Kill(executorOf(t, strings.TrimSpace(r.read("task2"))), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	r.openGate()
	r.failed(wait(), "came out differently")
	r.sh("test ! -e out")
}

func TestClusterSparkDriverIsKilled(t *testing.T) {
	r := newSparkRig(t)
	cmd, wait := r.begin("", "-m", "echo $$ >"+r.Work+"/task; "+r.gate(), "text")
	r.awaitAtGate("*", 1)
	task, _ := strconv.Atoi(strings.TrimSpace(r.read("task")))
	executor := executorOf(t, strconv.Itoa(task))
	_ = cmd.Process.Kill()
	wait()
	eventually(t, "the task and its executor are gone", func() bool { return !isRunning(task) && !isRunning(executor) })
	eventually(t, "Spark is gone", func() bool { return r.Do("left") == "" })
}
