// Package launch starts workers: on this machine, over ssh, or through Slurm's srun.
package launch

import (
	"os/exec"
)

// WorkerOption makes a tool a worker.
const WorkerOption = "--worker"

// Local is the name of this machine among hosts.
const Local = ":"

// Host is a place to start a worker.
type Host struct {
	Name  string
	Slots int // what the user has asked for on this host, or 0
	CPUs  int // what the job has been granted there; 0 for all that the worker finds
}

// Launcher is one way to reach hosts.
type Launcher interface {
	// Hosts lists the job's hosts, and contacts none of them.
	Hosts() ([]Host, error)
	// Shell returns a command whose stdin and stdout are those of a /bin/sh on the host.
	Shell(Host) *exec.Cmd
	// Busy reports whether a Shell that ended with this on stderr was turned away only for the moment.
	Busy(stderr string) bool
}

// Row is a launcher, and the option that chooses it.
type Row struct {
	Option string
	Value  string // the name of the option's value; "" if it takes none
	Help   string
	New    func(Options) Launcher
}

// Table has all launchers.
var Table = []Row{
	{"hosts", "LIST", "run over ssh on a,4/user@b,: or the hosts of @FILE", newSSH},
	{"slurm", "", "run on the nodes of the current Slurm allocation", newSlurm},
}

// Options is the user's choice of a launcher.
type Options struct {
	Launcher string // a row's Option; "" for this machine alone
	Value    string // of that option
	SSH      string // the command to use in place of ssh
	IsBrief  bool   // little data will travel, so a quick start counts for more than a fast link
}

// New returns the chosen launcher.
func New(options Options) Launcher {
	for _, row := range Table {
		if row.Option == options.Launcher {
			return row.New(options)
		}
	}
	return newSSH(Options{Value: Local})
}
