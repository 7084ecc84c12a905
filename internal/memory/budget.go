// Package memory holds the memory budget, and memory that the garbage collector never sees.
package memory

import (
	"errors"
	"math"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
)

// Sizes in bytes.
const (
	KiB = 1 << 10
	MiB = 1 << 20
	GiB = 1 << 30
)

// The variables through which mrrun gives the tools in a task their share of a host.
const (
	BudgetVariable  = "MR_MEMORY"
	ThreadsVariable = "MR_THREADS"
)

// Allowed returns the least of what the machine, the cgroup, Slurm and ulimit let this process use.
func Allowed() int64 { return least(fromMachine, fromCgroup, fromSlurm, fromUlimit) }

// Spare returns what the job may keep in files that count as memory, beside its budget.
func Spare() int64 {
	allowed := least(fromMachine, fromCgroup, fromSlurm)
	budget := min(debug.SetMemoryLimit(-1), allowed) // as Restrain has set it
	if budget == allowed {
		budget /= 4
	}
	return (allowed - budget) / 2
}

// least takes limits that are 0 if there is none.
func least(limits ...func() uint64) int64 {
	allowed := int64(math.MaxInt64)
	for _, find := range limits {
		if limit := find(); limit > 0 && limit < uint64(allowed) {
			allowed = int64(limit)
		}
	}
	if allowed == math.MaxInt64 {
		return 4 * GiB
	}
	return allowed
}

// DefaultBudget leaves room for the other tools of a pipeline.
func DefaultBudget() int64 { return Allowed() / 4 }

// Restrain keeps the garbage of the Go heap, which may otherwise equal its live data, from breaking a budget.
func Restrain(budget int64) {
	debug.SetMemoryLimit(budget + 20*MiB)
	if budget < 512*MiB { // the limit does not count regions
		CollectSooner()
	}
}

// CollectSooner lets garbage grow to only a fraction of the live data.
func CollectSooner() { debug.SetGCPercent(30) }

// fromUlimit returns what is left of the limits on address space and on data. Go's runtime starts with a good part
// of the first.
func fromUlimit() (left uint64) {
	left = math.MaxUint64
	for resource, field := range map[int]int{syscall.RLIMIT_AS: 0, syscall.RLIMIT_DATA: 5} {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) != nil || limit.Cur >= math.MaxInt64 {
			continue
		}
		var pages uint64
		if statm, err := os.ReadFile("/proc/self/statm"); err == nil {
			pages, _ = strconv.ParseUint(strings.Fields(string(statm))[field], 10, 64)
		}
		left = min(left, max(limit.Cur-min(limit.Cur, pages*uint64(os.Getpagesize())), 4*MiB))
	}
	return left
}

// fromSlurm reads the allocation's limit, which not every site enforces with a cgroup.
func fromSlurm() uint64 {
	number := func(name string) uint64 {
		n, _ := strconv.ParseUint(os.Getenv(name), 10, 32)
		return n
	}
	if perNode := number("SLURM_MEM_PER_NODE"); perNode > 0 {
		return perNode * MiB
	}
	return number("SLURM_MEM_PER_CPU") * number("SLURM_CPUS_ON_NODE") * MiB
}

var errSize = errors.New("want a size such as 512K, 64M or 2G")

// ParseSize reads a size such as 64M or 1.5GiB, in powers of 1024. A bare number counts bytes.
func ParseSize(text string) (int64, error) { return parseScaled(text, 1) }

// ParseBudget reads the value of -S: a size, or a percentage of Allowed. A bare number counts KiB, as in sort.
func ParseBudget(text string) (int64, error) {
	if percent, ok := strings.CutSuffix(text, "%"); ok {
		return scale(percent, float64(Allowed())/100)
	}
	return parseScaled(text, KiB)
}

func parseScaled(text string, bareUnit float64) (int64, error) {
	number := strings.TrimRight(text, "bBiKkMmGgTt")
	suffix := strings.ToUpper(text[len(number):])
	switch suffix {
	case "":
		return scale(number, bareUnit)
	case "B":
		return scale(number, 1)
	}
	power := strings.IndexByte("KMGT", suffix[0]) + 1
	if rest := suffix[1:]; power == 0 || (rest != "" && rest != "B" && rest != "IB") {
		return 0, errSize
	}
	return scale(number, math.Pow(1024, float64(power)))
}

func scale(number string, unit float64) (int64, error) {
	n, err := strconv.ParseFloat(number, 64)
	if err != nil || strings.Trim(number, "0123456789.") != "" || n*unit < 1 || n*unit > 1<<60 {
		return 0, errSize
	}
	return int64(n * unit), nil
}

// Resources is what one job may use: the values of -S, -P and -T.
type Resources struct {
	Budget  int64
	Threads int
	TempDir string
}

// threadCost bounds one thread's blocks and scratch space. The first few fit in the fixed
// allowance on top of the budget; the rest are paid for out of it.
const (
	threadCost  = 4 * MiB
	freeThreads = 3
)

// Fit returns the resources left for a job's own data: threads that the budget cannot pay for
// are dropped, and the buffers of the others are deducted.
func (r Resources) Fit() Resources {
	r.Threads = max(1, min(r.Threads, freeThreads+int(r.Budget/4/threadCost)))
	r.Budget -= int64(max(0, r.Threads-freeThreads)) * threadCost
	return r
}

// Share returns the resources with the budget divided by n.
func (r Resources) Share(n int) Resources {
	r.Budget /= int64(n)
	return r
}
