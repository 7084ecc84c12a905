package driver

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strconv"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/launch"
	"mrtools/internal/mrrun/wire"
	"mrtools/internal/store"
)

// printPlan says what would run where. It contacts no host, so the files of one are not listed.
func (d *driver) printPlan(hosts []launch.Host) error {
	stdout, err := store.Stdout()
	if err != nil {
		return err
	}
	return stdout.Fill(func(w io.Writer) error {
		out := bufio.NewWriter(w) // it keeps the first error
		row := func(name, text string) {
			if text != "" {
				_, _ = fmt.Fprintf(out, "%s\t%s\n", name, text)
			}
		}
		for _, host := range hosts {
			row("host", host.Name)
		}
		row("spark", d.Spark)
		for _, path := range d.Files {
			row("file", path)
		}
		d.printSteps(row)
		if err := d.printTasks(row); err != nil {
			return err
		}
		row("leave", d.Leave)
		row("output", cmp.Or(d.Output, "stdout"))
		return out.Flush()
	})
}

func (d *driver) printSteps(row func(name, text string)) {
	spec := &d.Spec
	row("each", spec.Each)
	row("map", spec.Map)
	row("combine", spec.Combine)
	if spec.Shuffles() {
		row("key", spec.Key)
		row("parts", strconv.Itoa(spec.Parts))
	}
	for _, key := range spec.Sort {
		row("sort", key)
	}
	row("aggregate", spec.Aggregates)
	row("reduce", spec.Reduce+d.Finally)
}

func (d *driver) printTasks(row func(name, text string)) error {
	if d.Spec.Each != "" {
		return d.eachLine(func(task job.Task) error { row(task.Name(), task.Input()); return nil }, func() error { return nil })
	}
	return d.plan.Tasks(func(host string, listing wire.Listing) ([]job.Task, error) {
		row(listing.Kind.String()+"-*", host+":"+listing.Glob)
		return nil, nil
	}, func(task job.Task) error { row(task.Name(), task.Input()); return nil })
}
