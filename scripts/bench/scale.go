package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// These rows check that memory holds, and that time grows with the input and no faster.
func init() {
	// Each copy has keys of its own, so ten times the rows are also ten times the groups.
	derived("scale.tsv", `for i in 0 1 2 3 4 5 6 7 8 9; do sed "s/^./$i/" orders.tsv; done >"$1"`, "orders.tsv")
	for _, job := range []struct{ name, command string }{
		{"mrsort", "mrsort BUDGET -k4,4 INPUT"},
		{"mrreduce", "mrreduce BUDGET -k1 -a count,sum:3 INPUT"},
		{"mrjoin", "mrjoin BUDGET INPUT INPUT"},
		{"mrjoin --semi", "mrjoin BUDGET --semi INPUT INPUT"},
		{"mrmap", "mrmap -f 4,1 INPUT"},
		{"mrsplit", "mrsplit -d scale.out -n 16 -k 4 INPUT; rm -r scale.out"},
		{"mrrun", "mrrun BUDGET -k4 -r cat INPUT"},
	} {
		add(row{name: "scale: " + job.name + ", 500 MB and 5 GB at -S256M", data: []string{"scale.tsv"}, measure: tenfold(job.command)},
			row{name: "scale: " + job.name + ", 500 MB in a cgroup of 200 MiB", data: []string{"orders.tsv"}, measure: confined(job.command)})
	}
	// Each of these tools would take all the memory that it may.
	const sixTools = "mrsort -k4,4 INPUT | mrjoin - INPUT | mrsort -k3,3n | mrreduce -k1,2,4 -a count,sum:3 | mrjoin - INPUT | mrsort -k3,3"
	add(row{name: "scale: six tools in one pipeline, 500 MB in a cgroup of 200 MiB", data: []string{"orders.tsv"}, measure: confined(sixTools)})
	// And each of these tables would just fit in a quarter of it.
	derived("orders-18M.tsv", `head -n 180000 orders.tsv >"$1"`, "orders.tsv")
	sixJoins := "mrjoin INPUT orders-18M.tsv" + strings.Repeat(" | mrjoin - orders-18M.tsv", 5)
	add(row{name: "scale: six joins in one pipeline, 500 MB in a cgroup of 200 MiB", data: []string{"orders-18M.tsv"}, measure: confined(sixJoins)})
}

func spell(command, budget, input string) string {
	return strings.NewReplacer("BUDGET", budget, "INPUT", input).Replace(command)
}

func tenfold(command string) measurement {
	return func() (figure string, met bool, err error) {
		var timings [2]timing
		for i, input := range []string{"orders.tsv", "scale.tsv"} {
			warmed := row{data: []string{input}}
			if timings[i], err = warmed.execute(spell(command, "-S256M", input), nil); err != nil {
				return "", false, err
			}
		}
		small, large := timings[0], timings[1]
		growth := float64(large.wall) / float64(small.wall)
		return fmt.Sprintf("%s (%d MiB), then %s (%d MiB): %.0f times as long", seconds(small.wall), small.peakMiB, seconds(large.wall), large.peakMiB, growth),
			large.peakMiB <= 256+32 && growth < 15, nil
	}
}

// confined runs a command with no -S, in a new memory cgroup below this process's own. That needs root.
func confined(command string) measurement {
	return func() (figure string, met bool, err error) {
		dir, limitFile, err := ownMemoryCgroup()
		dir = filepath.Join(dir, fmt.Sprint("mrtools-bench-", os.Getpid()))
		if err == nil {
			err = os.Mkdir(dir, 0o777)
		}
		if err == nil {
			defer os.Remove(dir) //nolint:errcheck // an empty cgroup does no harm
			err = os.WriteFile(filepath.Join(dir, limitFile), []byte("200M"), 0o666)
		}
		if err != nil {
			return fmt.Sprint("no cgroup could be made: ", err), false, nil
		}
		warmed := row{data: []string{"orders.tsv"}}
		result, err := warmed.execute(fmt.Sprintf("echo $$ >'%s/cgroup.procs'; %s", dir, spell(command, "", "orders.tsv")), nil)
		return fmt.Sprintf("%s (%d MiB)", seconds(result.wall), result.peakMiB), true, err
	}
}

func ownMemoryCgroup() (dir, limitFile string, err error) {
	groups, err := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		line = strings.TrimSpace(line)
		if _, path, ok := strings.Cut(line, ":memory:"); ok {
			return "/sys/fs/cgroup/memory" + path, "memory.limit_in_bytes", nil
		} else if path, ok := strings.CutPrefix(line, "0::"); ok {
			dir = "/sys/fs/cgroup" + path
		}
	}
	return dir, "memory.max", err
}
