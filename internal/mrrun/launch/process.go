package launch

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"mrtools/internal/cleanup"
	"mrtools/internal/pipe"
	"mrtools/internal/shell"
)

// WorkerOption makes mrrun a worker.
const WorkerOption = "--worker"

// farewell is how long a worker may take to stop its tasks: they get 10 s between TERM and KILL.
const farewell = 12 * time.Second

// Launcher starts the workers of one job.
type Launcher struct {
	SSH       string        // the command to use for ssh; "" for ssh
	Patience  time.Duration // for each step of a start
	Inherited []*os.File    // by the worker on this machine

	// Ending is set once the workers are being hung up on, after which their end is no news.
	Ending atomic.Bool

	mu        sync.Mutex
	processes []*Process
}

// Process is the connection to a worker: its stdin and stdout, or those of the ssh or srun that carries them.
type Process struct {
	*bufio.Reader
	from, to *os.File
	group    *shell.Group
	stderr   shell.Tail
	exited   chan struct{}
	serving  atomic.Bool
}

func (p *Process) Write(data []byte) (int, error) { return p.to.Write(data) }

// Close hangs up, which tells the worker to stop its tasks and go.
func (p *Process) Close() error { return p.to.Close() }

// Abandon ends the connection without waiting for the worker. It returns what ssh or srun last said.
func (p *Process) Abandon() string {
	p.serving.Store(false)
	select {
	case <-p.exited:
	case <-time.After(200 * time.Millisecond): // one that is ending by itself says why
	}
	said := p.stderr.Line()
	go p.stop()
	return said
}

func (p *Process) stop() {
	_ = p.Close()
	if p.serving.Load() {
		select {
		case <-p.exited:
		case <-time.After(farewell):
		}
	}
	select {
	case <-p.exited:
	default:
		p.group.Stop()
	}
	_ = p.from.Close()
}

// Start starts a worker, and returns when it is ready to talk.
func (l *Launcher) Start(host Host) (*Process, error) {
	cmd, err := l.command(host)
	if err != nil {
		return nil, err
	}
	p, err := l.spawn(cmd)
	if err != nil {
		return nil, err
	}
	if host.Name != Local {
		if err := bootstrap(p, l.Patience); err != nil {
			if said := p.Abandon(); said != "" && errors.Is(err, errNoAnswer) {
				return nil, errors.New(said)
			}
			return nil, err
		}
	}
	p.serving.Store(true)
	return p, nil
}

func (l *Launcher) command(host Host) (*exec.Cmd, error) {
	switch {
	case host.Name == Local:
		self, err := os.Executable()
		cmd := exec.Command(self, WorkerOption)
		cmd.ExtraFiles = l.Inherited
		return cmd, err
	case host.slurm:
		// Without --unbuffered, srun holds back output until a newline. --overlap lets the step run
		// beside one that holds the same CPUs, such as the shell of an interactive job.
		return exec.Command("srun", "--quiet", "--unbuffered", "--overlap", "--export=ALL", "--job-name=mrrun", "--mpi=none",
			"--nodes=1", "--ntasks=1", "--ntasks-per-node=1", "--nodelist="+host.Name, "--cpus-per-task="+strconv.Itoa(host.Slots), "/bin/sh"), nil
	}
	// The login shell, whichever it is, sees only two words.
	args := []string{"-T", "-o", "BatchMode=yes", "-o", "RemoteCommand=none", host.Name, "exec /bin/sh"}
	if l.SSH == "" {
		return exec.Command("ssh", args...), nil
	}
	return exec.Command("bash", append([]string{"--norc", "-c", l.SSH + ` "$@"`, "bash"}, args...)...), nil
}

func (l *Launcher) spawn(cmd *exec.Cmd) (*Process, error) {
	stdin, to, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close() //nolint:errcheck // the child has its own
	from, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, to.Close())
	}
	defer stdout.Close() //nolint:errcheck // the child has its own
	pipe.Enlarge(to)
	pipe.Enlarge(from)
	p := &Process{Reader: bufio.NewReader(from), from: from, to: to, stderr: shell.Tail{Most: 2000}, exited: make(chan struct{})}
	// A shared connection's master keeps stderr open after ssh has gone.
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdin, stdout, &p.stderr, 100*time.Millisecond
	if p.group, err = shell.Start(context.Background(), cmd); err != nil {
		return nil, errors.Join(fmt.Errorf("starting %s: %w", cmd.Args[0], err), to.Close(), from.Close())
	}
	go func() {
		_ = p.group.Wait() // the link tells whether the worker did its job
		close(p.exited)
	}()
	l.mu.Lock()
	l.processes = append(l.processes, p)
	l.mu.Unlock()
	cleanup.Add(l.HangUp) // newer than the action that would only kill the process
	return p, nil
}

// HangUp ends all workers, and waits until their tasks are gone.
func (l *Launcher) HangUp() {
	l.Ending.Store(true)
	l.mu.Lock()
	defer l.mu.Unlock()
	var stopping sync.WaitGroup
	for _, p := range l.processes {
		stopping.Go(p.stop)
	}
	stopping.Wait()
	l.processes = nil
}
