// Package worker is mrrun on a host: it makes attempts for the driver, and keeps and serves their
// map output. It lives as long as its link to the driver, and takes its tasks and files with it.
package worker

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"mrtools/internal/launch"
	"mrtools/internal/memory"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/plan"
	"mrtools/internal/mrrun/protocol"
	"mrtools/internal/mrrun/task"
	"mrtools/internal/store"
	"mrtools/internal/wire"
)

type worker struct {
	version string
	driver  *wire.Link
	key     ed25519.PrivateKey

	// Set by OpSetup, which the driver waits for.
	setup   protocol.Setup
	site    *task.Site
	outputs *outputs
	left    *left
	peers   *peers

	preparing [2]atomic.Bool
	copies    sync.Map // for each of the driver's Parquet files, a function that returns the path of its copy

	inherited []*os.File // inputs that have no path, from descriptor 3 on
}

// Serve talks to the driver on stdin and stdout, until it hangs up or falls silent.
func Serve(version string) error {
	conn, err := launch.TakeStdio()
	if err != nil {
		return err
	}
	// Untouched, this costs no memory, but keeps the collector from running for every few small files.
	defer runtime.KeepAlive(make([]byte, 8*memory.MiB))
	w := &worker{version: version, driver: wire.Connect(conn, false, time.Minute)}
	w.driver.Serve(wire.Handlers{
		protocol.OpHello:   wire.Answer(w.hello),
		protocol.OpSetup:   wire.Answer(w.prepare),
		protocol.OpAttempt: wire.Handle(w.attempt),
		protocol.OpFetch:   wire.Handle(w.serve),
		protocol.OpList: wire.Answer(func(ctx context.Context, listing protocol.Listing) ([]job.Task, error) {
			return plan.List(&w.setup.Spec, w.setup.Host, listing, func() error { return w.receiveMrcat(ctx) })
		}),
		protocol.OpClear:  wire.Answer(func(context.Context, []protocol.LeftPart) (bool, error) { return true, w.left.clear() }),
		protocol.OpFinish: wire.Answer(w.finish),
	})
	if cause := context.Cause(w.driver.Context()); errors.Is(cause, wire.ErrSilent) { // ssh shows this to a driver that wakes up
		return fmt.Errorf("this host gave up on the driver, which may have been stopped or asleep: %w", cause)
	}
	return nil
}

func (w *worker) hello(_ context.Context, hello protocol.Hello) (protocol.Greeting, error) {
	w.driver.Tolerate(hello.Silence)
	greeting := protocol.Greeting{Protocol: protocol.Version, Version: w.version, CPUs: runtime.GOMAXPROCS(0)}
	var err error
	if hello.WantsKey {
		greeting.PublicKey, w.key, err = ed25519.GenerateKey(nil)
	}
	return greeting, err
}

func (w *worker) prepare(ctx context.Context, setup protocol.Setup) (ready protocol.Ready, err error) {
	w.setup = setup
	w.driver.Remote.Store(setup.Remote)
	for fd := range setup.Descriptors {
		syscall.CloseOnExec(3 + fd)
		w.inherited = append(w.inherited, os.NewFile(uintptr(3+fd), "input"))
	}
	resources := memory.Resources{Budget: setup.Budget, Threads: setup.Threads, TempDir: setup.TempDir}
	w.site = task.NewSite(&w.setup.Spec, setup.Host, resources)
	if err := w.receiveFiles(ctx); err != nil {
		return ready, err
	}
	if w.outputs, err = openOutputs(&setup); err != nil {
		return ready, err
	}
	ready.Held = w.outputs.ids()
	if setup.Leave != "" {
		if w.left, err = openLeft(&setup); err != nil {
			return ready, err
		}
		ready.Leave, ready.Held = w.left.dir, append(ready.Held, w.left.ids()...)
	}
	w.peers, ready.Address, err = meetPeers(&setup, w.key, w.serve)
	return ready, err
}

func (w *worker) attempt(s *wire.Stream, attempt job.Attempt) {
	kept := w.outputs.begin(attempt.ID)
	ports := task.Ports{
		Input:   w.input,
		Scatter: kept.add,
		Gather: func(ctx context.Context, side job.Kind, out io.Writer) error {
			return w.gather(ctx, &attempt, side, out)
		},
		Output: s.Writer(wire.Data),
		Stderr: s.Writer(protocol.Stderr),
		Spawn:  s.Writer(protocol.Spawn),
		Status: func(text []byte) {
			_, _ = s.Writer(protocol.Status).Write(text) // a broken stream ends the attempt anyway
			_ = s.Flush()
		},
	}
	var result job.Result
	run := func(out io.Writer) error {
		ports.Output = out
		if err := w.copyParquet(attempt.Pieces); err != nil {
			return err
		}
		result = w.site.Run(s.Context(), &attempt, ports)
		return result.Fault.Err()
	}
	var err error
	switch {
	case !w.setup.Spec.IsLast(attempt.Kind):
		if err = run(nil); err != nil {
			kept.discard()
		} else {
			err = w.outputs.keep(kept)
		}
	case w.left != nil:
		err = store.Produce(w.left.staged(attempt.ID), run)
	case attempt.File != "":
		err = store.WritePart(attempt.File, run)
	default:
		err = run(ports.Output)
	}
	result.Fault = cmp.Or(result.Fault, job.FaultOf(err))
	if fault := result.Fault; fault != nil && s.Context().Err() == nil && attempt.Pieces != nil && attempt.Pieces[0].Host != "" {
		plan.Locate(cmp.Or(fault.Place, fault.Start), nil) // the driver cannot read that file
	}
	s.End(nil)
	_ = wire.Send(s, result) // the driver notices what is missing
}

func (w *worker) finish(_ context.Context, parts []protocol.LeftPart) (bool, error) {
	var err error
	if w.left != nil {
		err = w.left.publish(parts)
	}
	return true, errors.Join(err, w.outputs.remove())
}
