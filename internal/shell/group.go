package shell

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"mrtools/internal/cleanup"
)

// killDelay is how long a process group has between TERM and KILL.
const killDelay = 10 * time.Second

// Group is a running program and all that it starts.
type Group struct {
	cmd      *exec.Cmd
	forget   func()
	unwatch  func() bool
	stopOnce sync.Once
}

// live holds the groups that have not been waited for, so that a signal can stop them side by side.
var live sync.Map

// Start starts cmd in a new process group, which is stopped when ctx or this process ends.
func Start(ctx context.Context, cmd *exec.Cmd) (*Group, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, new(syscall.SysProcAttr))
	cmd.SysProcAttr.Setpgid = true
	g := &Group{cmd: cmd}
	var err error
	g.forget, err = cleanup.Make(func() (func(), error) {
		if err := cmd.Start(); err != nil {
			return nil, err
		}
		live.Store(g, nil)
		return stopAll, nil
	})
	if err != nil {
		return nil, err
	}
	g.unwatch = context.AfterFunc(ctx, g.Stop)
	return g, nil
}

// Wait waits for the program. If it failed or was being stopped, nothing of its group is left.
func (g *Group) Wait() error { return g.wait(func() {}) }

// wait calls succeeded, if the program has, while the group can still be stopped.
func (g *Group) wait(succeeded func()) error {
	err := g.cmd.Wait()
	if err == nil {
		succeeded()
	}
	if stopping := !g.unwatch(); stopping || err != nil {
		g.Stop()
	}
	live.Delete(g)
	g.forget()
	return err
}

// drain waits for what the program has left in its group, as long as that works or is excused. What is idle
// would hold the output open, or outlive the job, so drain stops it and reports false.
func (g *Group) drain(excused func() bool) bool {
	// Being seen at work earns back several looks, so that a process which waits for a disk is kept, and one which polls is not.
	const interval, maxIdle, credit = 50 * time.Millisecond, 40, 5
	for idle, pause := 0, time.Millisecond; g.signal(0); pause = min(2*pause, interval) {
		switch states := g.states(); {
		case strings.Trim(states, "Z") == "":
			// A process that forks and ends during one look can hide its child from it.
			if strings.Trim(g.states(), "Z") == "" {
				return true
			}
		case strings.ContainsAny(states, "RD") || excused():
			idle = max(0, idle-credit)
		case idle == maxIdle:
			g.Stop()
			return false
		default:
			idle++
		}
		time.Sleep(pause)
	}
	return true
}

func (g *Group) signal(sig syscall.Signal) bool { return syscall.Kill(-g.cmd.Process.Pid, sig) == nil }

// Stop sends the group TERM, and KILL if it is still there after killDelay. Somebody must be in Wait.
func (g *Group) Stop() {
	g.stopOnce.Do(func() {
		g.signal(syscall.SIGTERM)
		g.signal(syscall.SIGCONT) // a stopped process does not see TERM
		deadline := time.Now().Add(killDelay)
		for pause := time.Millisecond; g.signal(0); pause = min(2*pause, 100*time.Millisecond) {
			if pause > 4*time.Millisecond && g.onlyZombies() {
				return
			}
			if time.Now().After(deadline) {
				g.signal(syscall.SIGKILL)
				return
			}
			time.Sleep(pause)
		}
	})
}

// onlyZombies reports whether the group's processes have all ended, and wait only for an init that reaps
// late or, in a container, never.
func (g *Group) onlyZombies() bool {
	states := g.states()
	return states != "" && strings.Trim(states, "Z") == ""
}

// states returns a letter for each thread of the group, as ps shows it, or none where there is no /proc.
func (g *Group) states() (states string) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		pid, _ := strconv.Atoi(filepath.Base(process))
		if group, _ := syscall.Getpgid(pid); group != g.cmd.Process.Pid {
			continue
		}
		threads, _ := filepath.Glob(process + "/task/*/stat")
		for _, path := range threads {
			stat, _ := os.ReadFile(path) // the thread may be gone by now
			if at := bytes.LastIndex(stat, []byte(") ")); at >= 0 {
				states += string(stat[at+2])
			}
		}
	}
	return states
}

func stopAll() {
	var stopping sync.WaitGroup
	for key := range live.Range {
		if g, ok := key.(*Group); ok {
			stopping.Go(g.Stop)
		}
	}
	stopping.Wait()
}
