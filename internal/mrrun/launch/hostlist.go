// Package launch starts workers: on this machine, over ssh, or through Slurm's srun.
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
	"mrtools/internal/input"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// Local is the name of this machine among hosts.
const Local = ":"

// mostSlots is far beyond any host, and keeps a typing error from starting a million processes.
const mostSlots = 10_000

// Host is a place to start a worker.
type Host struct {
	Name  string
	Slots int // 0 for as many as it has CPUs

	slurm bool
}

// ParseHosts reads a list such as a,4/user@b,: and adds it to hosts.
func ParseHosts(hosts []Host, list string) ([]Host, error) {
	for item := range strings.SplitSeq(list, ",") {
		host := Host{Name: strings.TrimSpace(item)}
		if count, name, ok := strings.Cut(host.Name, "/"); ok && !strings.HasPrefix(host.Name, "ssh://") {
			var err error
			if host.Slots, err = strconv.Atoi(count); err != nil || host.Slots < 1 || host.Slots > mostSlots {
				return nil, fmt.Errorf("bad host %q: want from 1 to %d slots before the /", item, mostSlots)
			}
			host.Name = name
		}
		// ssh passes the name to a ProxyCommand's shell, and would take a leading - for an option.
		if host.Name == "" || host.Name[0] == '-' || strings.ContainsAny(host.Name, " \t\r\n'\"`$\\;&|<>(){}*?\x00") {
			return nil, fmt.Errorf("bad host %q: want [SLOTS/][USER@]HOST, or : for this machine", item)
		}
		if !slices.ContainsFunc(hosts, func(other Host) bool { return other.Name == host.Name }) {
			hosts = append(hosts, host)
		}
	}
	return hosts, nil
}

// ReadHosts reads a file of hosts, with # comments.
func ReadHosts(path string) (hosts []Host, err error) {
	reader, err := input.Open([]string{path}, input.Options{Format: record.TSV})
	if err != nil {
		return nil, err
	}
	defer reader.Close() //nolint:errcheck // it fails only for mapped files
	err = pipeline.Each(reader, 1, func(block *record.Block) (err error) {
		for row, line := range strings.Split(string(block.Data), "\n") {
			if line, _, _ = strings.Cut(line, "#"); strings.TrimSpace(line) != "" {
				if hosts, err = ParseHosts(hosts, line); err != nil {
					return block.At(row, err)
				}
			}
		}
		return nil
	})
	return hosts, err
}

// SlurmHosts returns the nodes of the current allocation, each with a slot for each of its CPUs there.
func SlurmHosts() ([]Host, error) {
	nodes := os.Getenv("SLURM_JOB_NODELIST")
	if nodes == "" {
		return nil, hint.Errorf("run it as: salloc --nodes 4 --exclusive --no-kill mrrun --slurm ..., or from an sbatch script",
			"--slurm needs an allocation, and there is none")
	}
	scontrol := exec.Command("scontrol", "show", "hostnames", nodes)
	scontrol.Stderr = os.Stderr
	names, err := scontrol.Output()
	if err != nil {
		return nil, fmt.Errorf("scontrol show hostnames: %w", err)
	}
	return slurmNodes(strings.Fields(string(names)), os.Getenv("SLURM_JOB_CPUS_PER_NODE"))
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
			hosts = append(hosts, Host{Name: names[len(hosts)], Slots: cpus, slurm: true})
		}
	}
	if len(hosts) < len(names) {
		return nil, errCounts
	}
	return hosts, nil
}
