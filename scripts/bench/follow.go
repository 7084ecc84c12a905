package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

func init() {
	add(row{name: "mrtail: -f, after 50,000 files came and went", measure: tailChurn})
}

// tailChurn takes the CPU time from /proc, since the idle stretch is a small part of the run.
func tailChurn() (figure string, met bool, err error) {
	const rounds, files, idle = 10, 5000, 10 * time.Second
	dir, err := os.MkdirTemp(".", "tail.tmp")
	if err != nil {
		return "", false, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is scratch space
	logs, state := filepath.Join(dir, "logs"), filepath.Join(dir, "st")
	cmd := exec.Command("mrtail", "-f", "--state", state, "-c", "cat", logs+"/*.log")
	stdout, err := cmd.StdoutPipe()
	if err = cmp.Or(err, os.Mkdir(logs, 0o777), cmd.Start()); err != nil {
		return "", false, err
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	out := bufio.NewReader(stdout)
	var commits []int64
	for round := range rounds {
		if err := comeAndGo(logs, round*files, files, out); err != nil {
			return "", false, err
		}
		// By the second of two more lines, a whole poll has seen the files gone.
		for line := range 2 {
			if err := comeAndGo(logs, -1-2*round-line, 1, out); err != nil {
				return "", false, err
			}
		}
		info, err := os.Stat(filepath.Join(state, "checkpoint"))
		if err != nil {
			return "", false, err
		}
		commits = append(commits, info.Size())
	}
	before, err := cpuTimeOf(cmd.Process.Pid)
	time.Sleep(idle)
	after, afterErr := cpuTimeOf(cmd.Process.Pid)
	percent := 100 * float64(after-before) / float64(idle)
	first := commits[0]
	last := commits[rounds-1]
	figure = fmt.Sprintf("%.2f%% of a core when idle (target 1%%); a commit is %d bytes after 5,000 and %d after 50,000", percent, first, last)
	return figure, percent < 1 && last < first*11/10, cmp.Or(err, afterErr)
}

// comeAndGo makes files of one line, and deletes them once the lines have arrived.
func comeAndGo(dir string, first, count int, out io.Reader) error {
	const line = "line\n"
	path := func(i int) string { return filepath.Join(dir, fmt.Sprintf("job%06d.log", first+i)) }
	for i := range count {
		if err := os.WriteFile(path(i), []byte(line), 0o666); err != nil {
			return err
		}
	}
	_, err := io.CopyN(io.Discard, out, int64(count*len(line)))
	for i := range count {
		err = cmp.Or(err, os.Remove(path(i)))
	}
	return err
}

// cpuTimeOf adds up the threads' running times, which are finer than the process's clock ticks.
func cpuTimeOf(pid int) (total time.Duration, err error) {
	paths, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	if len(paths) == 0 {
		return 0, cmp.Or(err, fmt.Errorf("/proc has no schedstat for process %d", pid))
	}
	for _, path := range paths {
		data, readErr := os.ReadFile(path)
		running, _, _ := strings.Cut(string(data), " ")
		nanoseconds, parseErr := strconv.ParseInt(running, 10, 64)
		total, err = total+time.Duration(nanoseconds), cmp.Or(err, readErr, parseErr)
	}
	return total, err
}
