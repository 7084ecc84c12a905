package main

import (
	"bufio"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

func init() {
	generated("backlog.tsv", 5_000_000, backlogLines)
	derived("backlog.tsv.gz", `gzip -1 <backlog.tsv >"$1"`, "backlog.tsv")
	derived("backlogs", `mkdir "$1"; head -n 500000 backlog.tsv | split -l 50 -a 3 - "$1/"`, "backlog.tsv")
	const (
		fresh    = "rm -rf tail.tmp; mkdir tail.tmp; sync"
		tail     = "mrtail --state tail.tmp/st "
		logtail  = "logtail2 -o tail.tmp/offset -f backlog.tsv"
		produce  = "mrsplit --append tail.tmp/log -n 8 -k 2"
		produced = "tail -q -n 1000 $(ls tail.tmp/log/p?/*.log)"
		windowed = "mrreduce --time 1 --window 1m -k3 --top 10"
	)
	backlog := []string{"backlog.tsv"}
	add(
		row{ // the offsets that the two reach are compared, since --state refuses a pipe
			name: "mrtail: a 500 MB backlog to stdout", data: backlog, before: fresh, atLeast: 2,
			ours:  tail + "backlog.tsv >/dev/null; " + tail + "--status | cut -f2",
			peers: []peer{{name: "logtail2", command: logtail + " >/dev/null; sed -n 2p tail.tmp/offset"}},
		},
		row{
			name: "mrtail: the backlog to a command", data: backlog, before: fresh, atLeast: 2,
			ours: tail + "-c 'wc -l' backlog.tsv", peers: []peer{{name: "logtail2", command: logtail + " | wc -l"}},
		},
		row{
			name: "mrtail: durable windows over the backlog", data: backlog, before: fresh, atLeast: 0.5,
			ours:  tail + "--append tail.tmp/out -c '" + windowed + " --state hot --flush' backlog.tsv; cut -f1-3 tail.tmp/out",
			peers: []peer{{name: "plain mrreduce", command: windowed + " backlog.tsv"}},
		},
		row{
			name: "mrtail: 10,000 small files, with --state", data: []string{"backlogs"}, before: fresh,
			ours: tail + "-c cat 'backlogs/*'", peers: []peer{{name: "cat, with no state", command: "cat backlogs/*"}},
		},
		row{
			name: "mrtail: the end of a gzip file", data: []string{"backlog.tsv.gz"},
			ours: "mrtail backlog.tsv.gz", peers: []peer{{name: "pigz and tail", command: "pigz -dc backlog.tsv.gz | tail"}},
		},
		row{
			name: "mrsplit: --append to 8 partitions", data: backlog, before: fresh, atLeast: 1 / 1.5,
			ours:  produce + " backlog.tsv; " + produced,
			peers: []peer{{name: "mrsplit -k", command: "mrsplit -d tail.tmp/parts -n 8 -k 2 backlog.tsv; tail -q -n 1000 tail.tmp/parts/part-*"}},
		},
		row{
			name: "mrtail: the backlog into a log, exactly once", data: backlog, before: fresh,
			ours: tail + "-c '" + produce + "' backlog.tsv; " + produced, peers: []peer{{name: "mrsplit --append, at least once", command: produce + " backlog.tsv; " + produced}},
		},
		row{name: "mrtail: -f, delay of a line among 1,000 files", measure: tailDelay},
		row{name: "mrtail: -f, 1,000 idle files", measure: tailIdling},
	)
}

// backlogLines makes about 100 bytes a row, a thousand rows a second: a time, a user, a page and an agent.
func backlogLines(rng *rand.Rand) func([]byte, int) []byte {
	pages := vocabulary(rng, 10_000)
	popular := rand.NewZipf(rng, 1.1, 2, uint64(len(pages)-1))
	return func(dst []byte, i int) []byte {
		dst = time.Unix(1_700_000_000+int64(i/1000), 0).UTC().AppendFormat(dst, time.RFC3339)
		dst = fmt.Appendf(dst, "\tuser%06d\t/%s\t", rng.IntN(1_000_000), pages[popular.Uint64()])
		return append(appendRandom(dst, rng, lowerCase, 59), '\n')
	}
}

// tailFollowing lets use watch a mrtail -f that has caught up with 1,000 files. It returns the CPU time of the whole run.
func tailFollowing(use func(files []string, out *bufio.Reader) error) (time.Duration, error) {
	dir, err := os.MkdirTemp(".", "tail.tmp")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is scratch space
	files := make([]string, 1000)
	for i := range files {
		files[i] = filepath.Join(dir, fmt.Sprintf("host%d.log", i))
		if err := os.WriteFile(files[i], []byte("first\n"), 0o666); err != nil {
			return 0, err
		}
	}
	cmd := exec.Command("mrtail", "-f", dir+"/*.log")
	stdout, err := cmd.StdoutPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		return 0, err
	}
	out := bufio.NewReader(stdout)
	if _, err = out.Discard(len(files) * len("first\n")); err == nil {
		err = use(files, out)
	}
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), err
}

// timeLine adds a line to a file, and waits for it to come out.
func timeLine(path string, out *bufio.Reader) (time.Duration, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return 0, err
	}
	start := time.Now()
	if _, err = file.WriteString("line\n"); err == nil {
		_, err = out.ReadString('\n')
	}
	return time.Since(start), cmp.Or(err, file.Close())
}

func tailDelay() (figure string, met bool, err error) {
	rng, delays := rand.New(rand.NewPCG(1, 1)), make([]time.Duration, 1000)
	_, err = tailFollowing(func(files []string, out *bufio.Reader) error {
		for i := range delays {
			time.Sleep(time.Duration(rng.Int64N(int64(6 * time.Millisecond))))
			var err error
			if delays[i], err = timeLine(files[rng.IntN(len(files))], out); err != nil {
				return err
			}
		}
		return nil
	})
	slices.Sort(delays)
	median, slow := delays[len(delays)/2], delays[len(delays)*99/100]
	return fmt.Sprintf("median %s, 99th percentile %s (target 50 ms)", seconds(median), seconds(slow)), slow <= 50*time.Millisecond, err
}

// tailIdling takes a short run's CPU time from a long one's, which leaves out the start.
func tailIdling() (figure string, met bool, err error) {
	const short, long = 2 * time.Second, 12 * time.Second
	var used []time.Duration
	for _, length := range []time.Duration{short, long} {
		cpu, err := tailFollowing(func([]string, *bufio.Reader) error {
			time.Sleep(length)
			return nil
		})
		if err != nil {
			return "", false, err
		}
		used = append(used, cpu)
	}
	percent := 100 * float64(used[1]-used[0]) / float64(long-short)
	return fmt.Sprintf("%.2f%% of a core (target 1%%)", percent), percent < 1, nil
}
