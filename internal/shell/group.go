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
func (g *Group) Wait() error {
	err := g.cmd.Wait()
	if stopping := !g.unwatch(); stopping || err != nil {
		g.Stop()
	}
	live.Delete(g)
	g.forget()
	return err
}

// Stop sends the group TERM, and KILL if it is still there after killDelay. Somebody must be in Wait.
func (g *Group) Stop() {
	g.stopOnce.Do(func() {
		signal := func(sig syscall.Signal) bool { return syscall.Kill(-g.cmd.Process.Pid, sig) == nil }
		signal(syscall.SIGTERM)
		signal(syscall.SIGCONT) // a stopped process does not see TERM
		deadline := time.Now().Add(killDelay)
		for pause := time.Millisecond; signal(0); pause = min(2*pause, 100*time.Millisecond) {
			if pause > 4*time.Millisecond && onlyZombies(g.cmd.Process.Pid) {
				return
			}
			if time.Now().After(deadline) {
				signal(syscall.SIGKILL)
				return
			}
			time.Sleep(pause)
		}
	})
}

// onlyZombies reports whether a group's processes have all ended, and wait only for an init that reaps
// late or, in a container, never.
func onlyZombies(group int) (found bool) {
	const state, groupID, threads = 0, 2, 17 // fields of /proc/PID/stat, after the name
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		stat, _ := os.ReadFile(path) // the process may be gone by now
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) > threads && fields[groupID] == strconv.Itoa(group) {
			if found = true; fields[state] != "Z" || fields[threads] != "1" {
				return false
			}
		}
	}
	return found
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
