// Command bench times the tools beside their peers, on generated data, and prints a Markdown table.
//
// Each file adds its rows and data sets from init. Arguments are regular expressions that choose rows by name.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

// A row is one line of the table. Commands run under bash in the data directory.
type row struct {
	name  string   // "tool: what it does"
	data  []string // the data sets that it needs
	ours  string
	peers []peer

	// The ratio is the fastest peer's time over ours. 0 means no target.
	atLeast float64
	maxMiB  int // a bound on our peak memory, or 0

	before string // runs untimed before every command, to remove the last one's output
	digest string // a filter that makes right outputs equal, such as "sort"; "" compares them as they are
	repeat int    // for very short commands: how many runs make one timing

	// start runs once before the commands, for a row that needs a server. It may rewrite them.
	start func(*row) (stop func(), err error)

	// measure replaces all of the commands, for a figure that is no race.
	measure measurement
}

type measurement = func() (figure string, met bool, err error)

type peer struct {
	name, command string
	differs       bool // it is a yardstick that does another job, so its output is not compared
}

var rows []row

func add(more ...row) { rows = append(rows, more...) }

var (
	rounds   = flag.Int("rounds", 3, "how many turns each command gets; its best time counts")
	oursOnly = flag.Bool("ours", false, "skip the peers, for tuning")
	list     = flag.Bool("list", false, "print the rows' commands and stop")
	generate = flag.Bool("generate", false, "make the rows' data and stop")
	chart    = flag.Bool("chart", false, "turn the bold rows of the table on stdin into an SVG chart, and stop")
)

func main() {
	flag.Parse()
	if err := run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
}

func run(patterns []string) error {
	if *chart {
		return drawChart(os.Stdin, os.Stdout)
	}
	wanted, err := regexp.Compile(strings.Join(patterns, "|"))
	if err != nil {
		return err
	}
	if err := addCoreRows(); err != nil {
		return err
	}
	chosen := slices.DeleteFunc(rows, func(r row) bool { return !wanted.MatchString(r.name) })
	if *list {
		for _, r := range chosen {
			fmt.Printf("%s\n\t%s\n", r.name, r.ours)
			for _, p := range r.peers {
				fmt.Printf("\t%s\n", p.command)
			}
		}
		return nil
	}
	if *generate {
		for _, r := range chosen {
			if err := makeData(r.data...); err != nil {
				return err
			}
		}
		return nil
	}
	// A child's peak memory starts at its parent's, so this process stays small.
	generator := exec.Command(os.Args[0], "-generate", "--", wanted.String())
	generator.Stderr = os.Stderr
	if err := generator.Run(); err != nil {
		return err
	}
	return report(chosen)
}

func report(chosen []row) error {
	fmt.Println("| Job | mrtools | Peak memory | Peers | Ratio | Target |\n|---|--:|--:|---|--:|---|")
	failed := 0
	for _, r := range chosen {
		cells, err := r.run()
		if err != nil {
			failed++
			fmt.Fprintf(os.Stderr, "bench: %s: %v\n", r.name, err)
			continue
		}
		fmt.Printf("| %s | %s |\n", strings.ReplaceAll(r.name, "|", `\|`), strings.Join(cells, " | "))
	}
	if failed > 0 {
		return fmt.Errorf("%d rows failed", failed)
	}
	return nil
}
