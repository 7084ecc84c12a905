package launch

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"mrtools/internal/pipe"
	"mrtools/internal/shell"
)

// shutdownTimeout is how long a worker may take to stop its tasks: they get 10 s between TERM and KILL.
const shutdownTimeout = 12 * time.Second

// Process is the connection to a worker: its stdin and stdout, or those of the ssh or srun that carries them.
type Process struct {
	*bufio.Reader
	from, to *os.File
	said     *os.File // its stderr
	group    *shell.Group
	stderr   shell.Tail
	hasSaid  chan struct{} // all that it has to say
	exited   chan struct{}
	serving  atomic.Bool   // the worker may have tasks to stop
	patience time.Duration // for that
}

func (p *Process) Write(data []byte) (int, error) { return p.to.Write(data) }

// Close hangs up, which tells the worker to stop its tasks and go.
func (p *Process) Close() error { return p.to.Close() }

// Abandon ends the connection without waiting for the worker. It returns what ssh or srun last said.
func (p *Process) Abandon() string {
	p.serving.Store(false)
	p.awaitLastWords(200 * time.Millisecond)
	stderr := p.stderr.Line()
	go p.stop()
	return stderr
}

// awaitLastWords lets a process that is ending by itself say why. The wait needs a limit even then, because a shared
// connection's master keeps stderr open after ssh has gone.
func (p *Process) awaitLastWords(limit time.Duration) {
	select {
	case <-p.hasSaid:
	case <-time.After(limit):
	}
}

func (p *Process) stop() {
	_ = p.Close()
	if p.serving.Load() {
		select {
		case <-p.exited:
		case <-time.After(p.patience):
		}
	}
	select {
	case <-p.exited:
	default:
		p.group.Stop()
	}
	_, _ = p.from.Close(), p.said.Close()
}

func startProcess(cmd *exec.Cmd, patience time.Duration) (*Process, error) {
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
	said, stderr, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, to.Close(), from.Close())
	}
	defer stderr.Close() //nolint:errcheck // the child has its own
	pipe.Enlarge(to)
	pipe.Enlarge(from)
	p := &Process{
		Reader: bufio.NewReader(from), from: from, to: to, said: said, stderr: shell.Tail{Most: 2000},
		hasSaid: make(chan struct{}), exited: make(chan struct{}), patience: patience,
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	if p.group, err = shell.Start(context.Background(), cmd); err != nil {
		return nil, errors.Join(fmt.Errorf("starting %s: %w", cmd.Args[0], err), to.Close(), from.Close(), said.Close())
	}
	go func() {
		_, _ = io.Copy(&p.stderr, said) // it ends when either side closes
		close(p.hasSaid)
	}()
	go func() {
		_ = p.group.Wait() // the link tells whether the worker did its job
		close(p.exited)
	}()
	return p, nil
}
