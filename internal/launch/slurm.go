package launch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mrtools/internal/hint"
)

// slurm makes a job step on each node of the current allocation.
type slurm struct {
	shares  map[string]share // by node
	hasGPUs bool
}

// share is what the job has on one node, besides CPUs.
type share struct {
	megabytes int // 0 where Slurm does not count memory
	gpus      int
}

func newSlurm(Options) Launcher { return &slurm{shares: map[string]share{}} }

func (s *slurm) Hosts() ([]Host, error) {
	list := os.Getenv("SLURM_JOB_NODELIST")
	if list == "" {
		return nil, hint.Errorf("run it as: salloc --nodes 4 --exclusive --no-kill mrrun --slurm ..., or from an sbatch script",
			"--slurm needs an allocation, and there is none")
	}
	names, err := scontrol("show", "hostnames", list)
	if err != nil {
		return nil, err
	}
	hosts, err := slurmNodes(strings.Fields(names), os.Getenv("SLURM_JOB_CPUS_PER_NODE"))
	if err != nil {
		return nil, err
	}
	return hosts, s.readShares(os.Getenv("SLURM_JOB_ID"))
}

// readShares asks the controller, since the environment tells only what the user has asked for, not what each node has got.
func (s *slurm) readShares(jobID string) error {
	jobs, err := scontrol("--oneliner", "--details", "show", "job", jobID)
	job := regexp.MustCompile(`(?m)^JobId=` + regexp.QuoteMeta(jobID) + ` .*`).FindString(jobs) // an array's id shows all of its jobs
	gpus := regexp.MustCompile(`\bgpu:(?:[^:(,]+:)?(\d+)\(`)                                    // as in gpu:a100:2(IDX:0-1)
	for _, row := range regexp.MustCompile(` Nodes=(\S+) CPU_IDs=\S+ Mem=(\d+) (\S*)`).FindAllStringSubmatch(job, -1) {
		var each share
		each.megabytes, _ = strconv.Atoi(row[2])
		for _, count := range gpus.FindAllStringSubmatch(row[3], -1) {
			n, _ := strconv.Atoi(count[1])
			each.gpus, s.hasGPUs = each.gpus+n, true
		}
		names, err := scontrol("show", "hostnames", row[1])
		if err != nil {
			return err
		}
		for name := range strings.FieldsSeq(names) {
			s.shares[name] = each
		}
	}
	return err
}

func scontrol(args ...string) (string, error) {
	cmd := exec.Command("scontrol", args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("scontrol %s: %w", strings.Join(args, " "), err)
	}
	return string(out), nil
}

// slurmNodes pairs names with CPU counts, which Slurm writes as 72(x2),36.
func slurmNodes(names []string, counts string) (hosts []Host, err error) {
	form := regexp.MustCompile(`^([1-9]\d{0,5})(?:\(x(\d{1,6})\))?$`)
	errCounts := errors.New("SLURM_JOB_CPUS_PER_NODE does not match the allocation's nodes: " + strconv.Quote(counts))
	for item := range strings.SplitSeq(counts, ",") {
		match := form.FindStringSubmatch(item)
		if match == nil {
			return nil, errCounts
		}
		cpus, _ := strconv.Atoi(match[1])
		repeats, _ := strconv.Atoi(match[2])
		for range max(1, repeats) {
			if len(hosts) == len(names) {
				return nil, errCounts
			}
			hosts = append(hosts, Host{Name: names[len(hosts)], CPUs: cpus})
		}
	}
	if len(hosts) < len(names) {
		return nil, errCounts
	}
	return hosts, nil
}

// Shell makes a step with all that the job has on the node. Without --unbuffered, srun holds
// back output until a newline. --overlap lets it run beside a step that has the same CPUs, such as an interactive shell.
func (s *slurm) Shell(host Host) *exec.Cmd {
	cmd := exec.Command("srun", "--quiet", "--unbuffered", "--overlap", "--export=ALL", "--job-name=mrrun", "--mpi=none", "--cpu-bind=none",
		"--nodes=1", "--ntasks=1", "--nodelist="+host.Name)
	share := s.shares[host.Name]
	if share.gpus > 0 { // a step that names none asks for as many as the whole job did
		cmd.Args = append(cmd.Args, "--gpus="+strconv.Itoa(share.gpus))
	} else if s.hasGPUs {
		cmd.Args = append(cmd.Args, "--gres=none")
	}
	cmd.Args = append(cmd.Args, "/bin/sh")
	// srun reads these as options. They describe the whole job or an outer step, and do not fit one task on one node.
	unfit := `^(SLURM|SRUN)_(NTASKS|NPROCS|CPUS_PER|CPU_BIND|MEM_BIND|GPU|GRES|TRES|DIST|HINT|EXACT|EXCLUSIVE|OVERCOMMIT|LABELIO|STD(IN|OUT|ERR)MODE`
	var memory []string
	if share.megabytes > 0 {
		unfit, memory = unfit+"|MEM_PER", []string{"SLURM_MEM_PER_NODE=" + strconv.Itoa(share.megabytes)} // from which the worker takes its budget
	}
	cmd.Env = append(slices.DeleteFunc(os.Environ(), regexp.MustCompile(unfit+")").MatchString), memory...)
	return cmd
}

// Busy knows the messages of a controller that is overloaded.
func (*slurm) Busy(stderr string) bool {
	return strings.Contains(stderr, "Socket timed out") || strings.Contains(stderr, "temporarily unavailable")
}
