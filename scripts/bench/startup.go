package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

func init() {
	derived("empty-go", `echo 'package main; func main() {}' >"$1.go"; CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -o "$1" "$1.go"; rm "$1.go"`)
	for _, command := range []string{
		"mrcat ten.txt", "mrjoin ten.txt ten.txt", "mrmap -f1 ten.txt", "mrreduce -k1 ten.txt", "mrrun -a count ten.txt",
		"mrsort ten.txt", "mrsplit --range 0:10 --step 1", "mrtail ten.txt", "mrwindow -k1 --set n=row() ten.txt",
	} {
		words := strings.Fields(command)
		add(row{name: "start-up: " + words[0], data: []string{"ten.txt", "empty-go"}, measure: besideEmptyProgram(words)})
	}
}

// besideEmptyProgram starts both with no shell, whose own cost would hide some of the difference.
func besideEmptyProgram(words []string) measurement {
	const runs, most = 100, 1.8
	return func() (figure string, met bool, err error) {
		tool, err := exec.LookPath(words[0])
		if err != nil {
			return "", false, err
		}
		null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
		if err != nil {
			return "", false, err
		}
		defer null.Close() //nolint:errcheck // nothing is kept
		var times [2][]time.Duration
		for range runs * *rounds {
			for i, program := range []string{tool, "./empty-go"} {
				cmd := &exec.Cmd{Path: program, Args: words, Stdin: null, Stdout: null, Stderr: os.Stderr}
				start := time.Now()
				if err := cmd.Run(); err != nil {
					return "", false, err
				}
				times[i] = append(times[i], time.Since(start))
			}
		}
		median := func(times []time.Duration) float64 {
			slices.Sort(times)
			return times[len(times)/2].Seconds() * 1e3
		}
		ours, empty := median(times[0]), median(times[1])
		return fmt.Sprintf("%.2f ms; an empty Go program %.2f ms: %.2f times (at most %g)", ours, empty, ours/empty, most), ours <= most*empty, nil
	}
}
