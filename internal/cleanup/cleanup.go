// Package cleanup ends children and removes temporary files when a signal ends the process.
package cleanup

import (
	"maps"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"
)

var (
	// gate is held shared while something is being made, and for good once the process is ending,
	// so nothing can appear after the actions have run.
	gate sync.RWMutex

	mu      sync.Mutex
	actions = map[int]func(){}
	nextID  int

	// The handler costs a thread, so tools with nothing to undo never install it.
	watchOnce sync.Once
	runOnce   sync.Once
)

// Make calls create, and registers the action that it returns, with no gap for a signal between the two.
// The caller calls forget once the action is no longer needed. create must be brief, and must not call
// into this package; nor must the action.
func Make(create func() (undo func(), err error)) (forget func(), err error) {
	watchOnce.Do(watchSignals)
	gate.RLock()
	defer gate.RUnlock()
	undo, err := create()
	if err != nil {
		return nil, err
	}
	mu.Lock()
	defer mu.Unlock()
	id := nextID
	nextID++
	actions[id] = undo
	return func() {
		mu.Lock()
		defer mu.Unlock()
		delete(actions, id)
	}, nil
}

// Add registers an action for something that is yet to be made, or that cannot be left behind meanwhile.
func Add(undo func()) (forget func()) {
	forget, _ = Make(func() (func(), error) { return undo, nil })
	return forget
}

// Shield runs a step that a signal must not interrupt, such as swapping two directories.
func Shield(step func() error) error {
	gate.RLock()
	defer gate.RUnlock()
	return step()
}

// Run performs the registered actions, newest first. The process must exit afterwards.
// If a signal is already being handled, Run never returns: the process dies of that signal.
func Run() { runOnce.Do(runActions) }

func runActions() {
	gate.Lock()
	mu.Lock()
	pending := maps.Clone(actions)
	mu.Unlock()
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(pending))) {
		pending[id]()
	}
}

func watchSignals() {
	caught := make(chan os.Signal, 1)
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM} {
		if !signal.Ignored(sig) { // as under nohup
			signal.Notify(caught, sig)
		}
	}
	go func() {
		sig, _ := (<-caught).(syscall.Signal)
		runOnce.Do(func() {
			runActions()
			dieOf(sig)
		})
	}()
}

// dieOf ends the process by the signal itself, so that a calling shell stops too.
func dieOf(sig syscall.Signal) {
	if sig != syscall.SIGQUIT { // Go would answer that one with a stack dump
		signal.Reset(sig)
		_ = syscall.Kill(os.Getpid(), sig)
		time.Sleep(time.Second)
	}
	os.Exit(128 + int(sig))
}
