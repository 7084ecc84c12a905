package mrtail

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"mrtools/internal/batch"
	"mrtools/internal/caller"
	"mrtools/internal/cleanup"
	"mrtools/internal/hint"
	"mrtools/internal/shell"
	"mrtools/internal/store"
)

// inWorkDir gives each run of a command a directory of its own, since that of a killed run may still be at work.
func (s *state) inWorkDir(use func(work string) error) error {
	work, err := s.uniquePath(workPrefix)
	if err != nil {
		return err
	}
	remove := func() { _ = os.RemoveAll(work) }
	forget, err := cleanup.Make(func() (func(), error) { return remove, os.Mkdir(work, 0o777) })
	if err != nil {
		return store.Named(work, err)
	}
	defer forget()
	defer remove()
	return use(work)
}

func (s *state) uniquePath(prefix string) (string, error) {
	return filepath.Abs(s.path(uniqueName(prefix)))
}

func uniqueName(prefix string) string { return prefix + rand.Text()[:10] }

// runCommand returns the command's output, and puts the rest of its work into next.
func (r *runner) runCommand(p *pending, next *checkpoint) (result output, err error) {
	var outbox string
	if r.State != "" {
		if outbox, err = r.uniquePath(outboxPrefix); err != nil {
			return result, err
		}
	}
	err = r.inWorkDir(func(work string) error {
		info := batch.Info{State: work, Number: p.Number, Clock: p.Clock, CaughtUp: p.CaughtUp}
		if err := r.checkOut(work); err != nil {
			return err
		}
		if err := info.ServeWakes(); err != nil {
			return err
		}
		if result, err = r.execute(p, next, append(info.Env(), batch.OutboxVariable+"="+outbox)); err != nil {
			return r.keep(p, err)
		}
		if _, err := batch.NextWake(work); err != nil {
			return err
		}
		next.Files, err = r.checkIn(work, p.Number)
		return err
	})
	if err != nil || outbox == "" {
		return result, err
	}
	if _, err = os.Lstat(outbox); err == nil {
		next.Outbox = filepath.Base(outbox)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return result, err
}

func (r *runner) execute(p *pending, next *checkpoint, env []string) (result output, err error) {
	lines, err := os.Open(r.path(spoolName))
	if err != nil {
		return result, store.Named(r.path(spoolName), err)
	}
	defer lines.Close() //nolint:errcheck // it is only read
	call, streams, err := r.callOf(p, lines)
	if err != nil {
		return result, err
	}
	defer streams.Stdin.Close() //nolint:errcheck // it is only read, and may be the batch itself
	link, err := caller.Open(call, streams, "")
	if err != nil {
		return result, err
	}
	defer link.Close()
	out, err := r.newSpool(outputName)
	if err != nil {
		return result, err
	}
	failure := shell.Command{Text: r.Command, Env: append(env, link.Env), Stdin: streams.Stdin, Stdout: out, Stderr: r.stderr, ExtraFiles: link.Files}.Run(context.Background())
	result.spooled, err = out.close()
	reports, linkErr := link.Reports()
	if err = cmp.Or(r.checkNames(reports, p, lines), failure, err, linkErr); err != nil {
		return result, err
	}
	toolsHeader, err := r.startsWithHeader(result.spooled, reports)
	result.Headed = r.Read.Input.Header || toolsHeader
	return result, cmp.Or(err, r.judge(reports, p, lines, next), r.learn(reports, p, lines, next))
}

// keep returns the command's failure, once the batch is safe.
func (r *runner) keep(p *pending, failure error) error {
	if r.State == "" {
		return failure
	}
	r.sweep(true)
	if wasInterrupted(failure) {
		return hint.With(failure, fmt.Sprintf("the next run offers batch %d again", p.Number))
	}
	if err := cmp.Or(r.syncSources(), r.noteFailed(p)); err != nil {
		return fmt.Errorf("%w; and then %w", failure, err)
	}
	remedy := fmt.Sprintf("the next run offers batch %d again; its lines are in %s, and --skip-batch sets it aside", p.Number, r.path(spoolName))
	if first := hint.Of(failure); first != "" {
		remedy = first + "\nhint: " + remedy
	}
	return hint.With(failure, remedy)
}

// wasInterrupted reports whether a command was told to stop, which says nothing against its batch.
// A service manager signals every process, so the command may end before mrtail has its own signal.
func wasInterrupted(failure error) bool {
	exit, ok := errors.AsType[*shell.StatusError](failure)
	return ok && slices.Contains([]syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM}, syscall.Signal(exit.Status-128))
}
