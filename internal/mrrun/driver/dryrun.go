package driver

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/protocol"
	"mrtools/internal/store"
)

// printPlan says what would run where. It contacts no host, so the files of one are not listed.
func printPlan(r *run) error {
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
		for _, host := range r.listed {
			row("host", host.Name)
		}
		row("spark", r.Spark)
		for _, path := range r.Files {
			row("file", path)
		}
		for kind, stages := range r.Spec.Stages {
			for _, stage := range stages {
				row(job.Kind(kind).String(), stage.String())
			}
			if kind == int(job.Each) && stages != nil {
				row("reduce", r.Reduce)
			}
		}
		if r.Spec.Ordered {
			row("parts", strconv.Itoa(r.Spec.Parts)+" ranges of the key")
		} else if r.Spec.Shuffles() {
			row("parts", strconv.Itoa(r.Spec.Parts))
		}
		if err := r.tasks(&unlisted{row: row}, func(task job.Task) error { row(task.Name(), task.Input()); return nil }, noPause); err != nil {
			return err
		}
		row("leave", r.Leave)
		row("output", cmp.Or(r.Output, "stdout"))
		return out.Flush()
	})
}

// unlisted is the plan.Hosts of a dry run. It prints a row for each listing that there would be.
type unlisted struct {
	row     func(name, text string)
	request protocol.Listing
	mu      sync.Mutex
}

func (u *unlisted) List(_ string, listing protocol.Listing) ([]job.Task, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.request = listing
	return nil, errors.ErrUnsupported
}

func (u *unlisted) Failed(host string, _ error) error {
	u.row(u.request.Kind.String()+"-*", host+":"+u.request.Glob)
	return nil
}

func (u *unlisted) Note(error) {}
