// Package cmd tests what every tool promises alike.
package cmd

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"mrtools/internal/clitest"
)

// jobs read "in", or stdin in its place, spill to tmp, and replace "out" or "parts".
var jobs = map[string]string{
	"mrsort":     "mrsort -S64K -k2,2 -o out in",
	"mrreduce":   "mrreduce -S64K -k1 -a count,median:2 -o out in",
	"mrjoin":     "mrjoin -S64K -o out in lookup",
	"mrwindow":   "mrwindow -S64K --order 2 --set 'n=group_count()' -o out in",
	"mrmap":      "mrmap -f2,1 -o out in",
	"mrmap -c":   "mrmap -c cat -o out in",
	"mrmap -d":   "mrmap -f2,1 -d parts -n3 -k1 in",
	"mrsplit -k": "mrsplit -d parts -n3 -k1 --compress gzip in",
	"mrsplit -n": "mrsplit -d parts -n3 in",
	"mrrun":      "mrrun --retries 0 -n2 -m cat -r cat -o parts in",
}

// site is a directory with a job's inputs and an earlier run's outputs.
type site struct {
	dir           string
	before, after map[string]string
}

var rows = func() string {
	var text strings.Builder
	for i := range 30_000 {
		fmt.Fprintf(&text, "key%d\t%d\n", i*7919%20_011, i)
	}
	return text.String()
}()

func newSite(t *testing.T, job string) *site {
	t.Helper()
	s := &site{dir: t.TempDir()}
	setUp := clitest.Command(t, "bash", "-ec", "cat >in; head -n 5000 in >lookup; echo old >out; mkdir tmp; mrsplit -n1 -d parts out")
	setUp.Dir = s.dir
	if clitest.Run(t, setUp, rows).Status != 0 {
		t.Fatal("the set-up failed")
	}
	s.before = s.files(t)
	if result := clitest.Run(t, s.command(t, job), ""); result.Status != 0 {
		t.Fatalf("%s: %s", job, result.Stderr)
	}
	if s.after = s.files(t); maps.Equal(s.before, s.after) {
		t.Fatalf("%s changed nothing", job)
	}
	s.restore(t)
	return s
}

func (s *site) command(t *testing.T, text string) *exec.Cmd {
	t.Helper()
	cmd := clitest.Command(t, "bash", "-c", text)
	cmd.Dir, cmd.Env = s.dir, append(cmd.Env, "TMPDIR="+filepath.Join(s.dir, "tmp"))
	return cmd
}

// files returns the content of each file, and "/" for each directory.
func (s *site) files(t *testing.T) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(s.dir), ".", func(path string, entry fs.DirEntry, err error) error {
		content := []byte("/")
		if err == nil && !entry.IsDir() {
			content, err = os.ReadFile(filepath.Join(s.dir, path))
		}
		files[path] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func (s *site) restore(t *testing.T) {
	t.Helper()
	err := os.RemoveAll(s.dir)
	for _, path := range slices.Sorted(maps.Keys(s.before)) {
		if s.before[path] == "/" {
			err = errors.Join(err, os.Mkdir(filepath.Join(s.dir, path), 0o777))
		} else {
			err = errors.Join(err, os.WriteFile(filepath.Join(s.dir, path), []byte(s.before[path]), 0o666))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
}

// expectAllOrNothing runs a job that may fail, and reports whether it did.
func (s *site) expectAllOrNothing(t *testing.T, text string) (failed bool) {
	t.Helper()
	result := clitest.Run(t, s.command(t, text), "")
	files := s.files(t)
	// The sync of the parent directory can fail after the output is in place.
	done, untouched := maps.Equal(files, s.after), maps.Equal(files, s.before)
	reported := result.Status == 2 && strings.Contains("\n"+result.Stderr, "\nmr") && !strings.Contains(result.Stderr, "goroutine ")
	if (result.Status != 0 || !done) && (!reported || !done && !untouched) {
		t.Fatalf("%s: status %d, files %q, stderr:\n%.2000s", text, result.Status, slices.Sorted(maps.Keys(files)), result.Stderr)
	}
	if !untouched {
		s.restore(t)
	}
	return result.Status != 0
}

func forJobs(t *testing.T, test func(t *testing.T, s *site, job string)) {
	t.Helper()
	for name, job := range jobs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newSite(t, job), job)
		})
	}
}

func TestTooFewDescriptorsOrTooLittleDisk(t *testing.T) {
	forJobs(t, func(t *testing.T, s *site, job string) {
		// The Go runtime itself needs up to seven descriptors.
		for limit := 8; s.expectAllOrNothing(t, fmt.Sprintf("ulimit -n %d; %s", limit, job)); limit += 1 + limit/16 {
			if limit > 64 {
				t.Fatal("64 descriptors are not enough")
			}
		}
		kib := 1
		for ; s.expectAllOrNothing(t, fmt.Sprintf("ulimit -f %d; %s", kib, job)); kib *= 4 {
			if kib > 1<<16 {
				t.Fatal("64 MiB are not enough")
			}
		}
		if kib == 1 {
			t.Error("the limit on file size had no effect")
		}
	})
}

// TestEachFileOperationFailing has strace fail the Nth call of each kind, for every N.
func TestEachFileOperationFailing(t *testing.T) {
	if runtime.GOOS != "linux" || testing.Short() {
		t.Skip("it needs Linux, and time")
	}
	clitest.Need(t, "strace")
	forJobs(t, func(t *testing.T, s *site, job string) {
		log, failures := filepath.Join(t.TempDir(), "log"), 0
		for _, fault := range []string{"openat:error=EACCES", "pread64:error=EIO", "pwrite64:error=ENOSPC", "fsync:error=EIO", "mkdirat:error=ENOSPC", "/^rename:error=EROFS"} {
			calls, _, _ := strings.Cut(fault, ":")
			// strace counts each thread's calls apart, so later ones are only sampled.
			for n := 1; ; n += 1 + n/12*n {
				if s.expectAllOrNothing(t, fmt.Sprintf("strace -f -b execve -o %s -e trace=%s -e inject=%s:when=%d %s", log, calls, fault, n, job)) {
					failures++
				}
				if trace, _ := os.ReadFile(log); !strings.Contains(string(trace), "(INJECTED)") {
					break
				}
			}
		}
		if failures == 0 {
			t.Error("no fault had any effect")
		}
	})
}

func TestSignalsLeaveNothing(t *testing.T) {
	forJobs(t, func(t *testing.T, s *site, job string) {
		for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM} {
			cmd := s.command(t, "exec "+strings.Replace(job+" ", " in ", " - ", 1))
			stdin, err := cmd.StdinPipe()
			if err == nil {
				err = cmd.Start()
			}
			// Once more than the pipe holds has been taken, the tool is at work.
			for i := 0; i < 4 && err == nil; i++ {
				_, err = stdin.Write([]byte(rows))
			}
			if err != nil {
				t.Fatal(err)
			}
			watchdog := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
			_ = cmd.Process.Signal(signal)
			if err := cmd.Wait(); err == nil || !strings.Contains(err.Error(), signal.String()) {
				t.Errorf("after %v it ended with %v", signal, err)
			}
			watchdog.Stop()
			if files := s.files(t); !maps.Equal(files, s.before) {
				t.Fatalf("after %v there is %q", signal, slices.Sorted(maps.Keys(files)))
			}
		}
	})
}

func TestKillEndsTheCommand(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells a child of its parent's death")
	}
	for _, job := range []string{"mrmap -c", "mrreduce -k1 -c", "mrtail -c", "mrrun --retries 0 -m"} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "in"), []byte("a\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		// The command holds descriptor 9, and with it the job's end, for as long as it lives.
		script := job + ` 'exec 9>held; kill -9 $PPID; exec sleep 600' in >/dev/null 2>&1 & timeout 60 cat held; wait`
		cmd := clitest.Command(t, "bash", "-ec", "mkfifo held; "+script)
		cmd.Dir, cmd.Env = dir, append(cmd.Env, "TMPDIR="+dir)
		if result := clitest.Run(t, cmd, ""); result.Status != 0 {
			t.Errorf("%s: the command outlived the tool: status %d: %s", job, result.Status, result.Stderr)
		}
	}
}
