package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cespare/xxhash/v2"
)

// timing is a command's best time, and the most memory that any one of its processes had.
type timing struct {
	wall, cpu time.Duration
	peakMiB   int
	rough     bool // of one run, into a pipe
}

// execute runs a command under bash. A nil stdout is /dev/null.
func execute(command string, stdout io.Writer) (timing, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("bash", "-e", "-o", "pipefail", "-c", command)
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return timing{}, fmt.Errorf("%s: %w: %s", command, err, stderr.Bytes())
	}
	result := timing{wall: time.Since(start), cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		result.peakMiB = int(usage.Maxrss >> 10)
		if runtime.GOOS == "darwin" {
			result.peakMiB >>= 10
		}
	}
	return result, nil
}

func (r *row) execute(command string, stdout io.Writer) (timing, error) {
	// The system may have dropped the data from its cache while another command ran.
	warm := "find " + strings.Join(r.data, " ") + " /dev/null -type f -exec cat {} +\n"
	if _, err := execute(warm+r.before, nil); err != nil {
		return timing{}, err
	}
	return execute(command, stdout)
}

func (r *row) run() (cells []string, err error) {
	if r.measure != nil {
		figure, met, err := r.measure()
		return []string{"", "", figure, "", verdict(met)}, err
	}
	if r.start != nil {
		stop, err := r.start(r)
		if err != nil {
			return nil, err
		}
		defer stop()
	}
	runners := []peer{{name: "mrtools", command: r.ours}}
	timings := make([]timing, 1)
	if !*oursOnly {
		runners = append(runners, r.peers...)
		if timings, err = r.compare(runners); err != nil {
			return nil, err
		}
	}
	var contenders []peer
	var places []int
	for i, runner := range runners {
		// A long run that is far behind another peer cannot become the fastest.
		if i == 0 || timings[i].wall*time.Duration(max(1, r.repeat)) <= time.Second || timings[i].wall <= 2*fastest(timings[1:]) {
			contenders, places = append(contenders, runner), append(places, i)
		}
	}
	best, err := r.race(contenders)
	if err != nil {
		return nil, err
	}
	for i, place := range places {
		timings[place] = best[i]
	}
	return r.describe(runners[1:], timings[0], timings[1:]), nil
}

// compare runs each command once, and fails unless the outputs agree.
func (r *row) compare(runners []peer) (timings []timing, err error) {
	var ours uint64
	for i, runner := range runners {
		result, sum, err := r.hashOutput(runner)
		switch {
		case err != nil:
			return nil, err
		case runner.differs:
		case sum == xxhash.Sum64(nil):
			return nil, fmt.Errorf("%s gave no output to compare", runner.name)
		case i == 0:
			ours = sum
		case sum != ours:
			return nil, fmt.Errorf("the output differs from that of %s", runner.name)
		}
		result.rough = true
		timings = append(timings, result)
	}
	return timings, nil
}

// hashOutput runs the digest as a command of its own, so that its time and memory do not count.
func (r *row) hashOutput(runner peer) (result timing, sum uint64, err error) {
	hash := xxhash.New()
	if runner.differs || r.digest == "" {
		result, err = r.execute(runner.command, hash)
		return result, hash.Sum64(), err
	}
	digest := exec.Command("bash", "-e", "-o", "pipefail", "-c", r.digest)
	digest.Stdout, digest.Stderr = hash, os.Stderr
	pipe, err := digest.StdinPipe()
	if err = cmp.Or(err, digest.Start()); err != nil {
		return result, 0, err
	}
	result, err = r.execute(runner.command, pipe)
	err = cmp.Or(err, pipe.Close(), digest.Wait())
	return result, hash.Sum64(), err
}

// race lets the runners take turns, so that none profits from memory that it has only just freed.
func (r *row) race(runners []peer) ([]timing, error) {
	best := slices.Repeat([]timing{{wall: math.MaxInt64}}, len(runners))
	for range *rounds {
		for i, runner := range runners {
			command := runner.command
			if r.repeat > 0 {
				command = fmt.Sprintf("for ((i = 0; i < %d; i++)); do %s; done", r.repeat, command)
			}
			result, err := r.execute(command, nil)
			if err != nil {
				return nil, err
			}
			best[i] = timing{wall: min(best[i].wall, result.wall/time.Duration(max(1, r.repeat))), peakMiB: max(best[i].peakMiB, result.peakMiB)}
		}
	}
	return best, nil
}

func fastest(timings []timing) time.Duration {
	return slices.MinFunc(timings, func(a, b timing) int { return cmp.Compare(a.wall, b.wall) }).wall
}

func (r *row) describe(peers []peer, ours timing, theirs []timing) []string {
	var others, targets []string
	for i, p := range peers {
		wall := seconds(theirs[i].wall)
		if theirs[i].rough {
			wall = "≈" + wall
		}
		others = append(others, fmt.Sprintf("%s %s (%d MiB)", p.name, wall, theirs[i].peakMiB))
	}
	ratio := ""
	if len(peers) > 0 {
		times := float64(fastest(theirs)) / float64(ours.wall)
		ratio = fmt.Sprintf("%.1fx", times)
		if times < 2 {
			ratio = fmt.Sprintf("%.2fx", times)
		}
		if r.atLeast > 0 {
			targets = append(targets, fmt.Sprintf("%.2gx %s", r.atLeast, verdict(times >= r.atLeast)))
		}
	}
	if r.maxMiB > 0 {
		targets = append(targets, fmt.Sprintf("%d MiB %s", r.maxMiB, verdict(ours.peakMiB <= r.maxMiB)))
	}
	return []string{seconds(ours.wall), fmt.Sprintf("%d MiB", ours.peakMiB), strings.Join(others, ", "), ratio, strings.Join(targets, ", ")}
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}

func seconds(d time.Duration) string {
	if d < 100*time.Millisecond {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

// runScan reads the numbers that a command prints.
func runScan(command string, numbers ...*float64) error {
	var out bytes.Buffer
	_, err := execute(command, &out)
	for _, number := range numbers {
		if err == nil {
			_, err = fmt.Fscan(&out, number)
		}
	}
	return err
}

// runTimes checks that commands agree, and returns their best times, even with an error.
func runTimes(commands ...string) ([]time.Duration, error) {
	times := make([]time.Duration, len(commands))
	var runners []peer
	for _, command := range commands {
		runners = append(runners, peer{name: command, command: command})
	}
	r := row{digest: "sort"}
	if _, err := r.compare(runners); err != nil {
		return times, err
	}
	timings, err := r.race(runners)
	for i, timing := range timings {
		times[i] = timing.wall
	}
	return times, err
}
