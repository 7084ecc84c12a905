package launch

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mrtools/internal/cleanup"
)

// Starter starts the workers of one job.
type Starter struct {
	Launcher  Launcher
	Tool      string        // that is started with WorkerOption; on this machine, that is this program
	Silence   time.Duration // for which a host is waited for
	Inherited []*os.File    // by the worker on this machine
	Mrcat     bool          // the job needs mrcat on its hosts

	ending    atomic.Bool
	started   atomic.Int64
	mu        sync.Mutex
	processes []*Process
}

// stepTimeout is for each step of a start.
func (s *Starter) stepTimeout() time.Duration { return max(2*s.Silence, 10*time.Second) }

// Start starts a worker, and returns when it is ready to talk. A host that is busy is tried again,
// until a step's time has passed with no other host getting through.
func (s *Starter) Start(host Host) (*Process, error) {
	const firstPause, maxPause = 200 * time.Millisecond, 3 * time.Second
	started, deadline := s.started.Load(), time.Now().Add(s.stepTimeout())
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		p, err := s.try(host)
		if err == nil {
			s.started.Add(1)
			p.serving.Store(true)
			return p, nil
		}
		if now := s.started.Load(); now > started {
			started, deadline = now, time.Now().Add(s.stepTimeout())
		}
		if !s.Launcher.Busy(err.Error()) || time.Now().After(deadline) {
			return nil, err
		}
		time.Sleep(pause/2 + rand.N(pause)) // so that those who were turned away together do not return together
		if s.ending.Load() {
			return nil, err
		}
	}
}

func (s *Starter) try(host Host) (*Process, error) {
	if host.Name == Local { // which needs no shell and no shipping, whichever launcher has listed it
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		return s.spawn(&exec.Cmd{Path: self, Args: []string{self, WorkerOption}, ExtraFiles: s.Inherited}, shutdownTimeout)
	}
	// A host that is slower to go stops its tasks all the same, unwatched.
	p, err := s.spawn(s.Launcher.Shell(host), min(s.Silence, shutdownTimeout))
	if err != nil {
		return nil, err
	}
	if err := s.bootstrap(p); err != nil {
		if stderr := p.Abandon(); stderr != "" && errors.Is(err, errNoAnswer) {
			return nil, errors.New(stderr)
		}
		return nil, err
	}
	return p, nil
}

func (s *Starter) spawn(cmd *exec.Cmd, patience time.Duration) (*Process, error) {
	p, err := startProcess(cmd, patience)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	s.processes = append(slices.DeleteFunc(s.processes, (*Process).isDone), p)
	s.mu.Unlock()
	forget := cleanup.Add(s.HangUp) // newer than the action that would only kill the process
	go func() {                     // a tool that runs for months starts any number
		<-p.exited
		forget()
	}()
	return p, nil
}

// HangUp ends all workers, and waits until their tasks are gone.
func (s *Starter) HangUp() {
	s.ending.Store(true)
	s.mu.Lock()
	defer s.mu.Unlock()
	var stopping sync.WaitGroup
	for _, p := range s.processes {
		stopping.Go(p.stop)
	}
	stopping.Wait()
	s.processes = nil
}

// Ending reports whether the workers are being hung up on, after which their end is no news.
func (s *Starter) Ending() bool { return s.ending.Load() }

func (p *Process) isDone() bool {
	select {
	case <-p.exited:
		return !p.serving.Load() // it has been abandoned, which closes its pipes
	default:
		return false
	}
}
