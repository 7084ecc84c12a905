package driver

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"mrtools/internal/hint"
	"mrtools/internal/mrrun/job"
)

// fingerprint sums up the options, the shipped files and the input.
type fingerprint struct {
	Job string `json:"job"` // "" if the input cannot be known beforehand
}

// begin starts the journal, if there is one, before the first task. known says that tasks are all
// that the input will give, or that each will be matched by its own line.
func (r *run) begin(tasks []job.Task, known bool) (err error) {
	if r.journal == nil {
		return nil
	}
	var current fingerprint
	if known {
		if current, err = r.fingerprint(tasks); err != nil {
			return err
		}
	}
	files := r.newWatcher()
	if change := r.journal.dropStale(current, files); change != nil {
		r.report.warn(hint.Errorf("a job that ships its files with --file depends on no others in the working directory", "starting afresh: %w", change))
	}
	r.clock = r.journal.settleClock(r.clock)
	outputs, err := r.journal.begin(current, files, !r.WritesParts)
	if outputs != nil {
		r.outputs = outputs
	}
	return err
}

func (r *run) fingerprint(tasks []job.Task) (fingerprint, error) {
	spec := r.Spec
	spec.ID, spec.Clock, spec.Timeout = "", "", 0
	digest := sha256.New()
	_, _ = fmt.Fprintf(digest, "%q %#v %q %s\n", r.Version, spec, r.Leave, r.files.Hash())
	if filter, err := spec.Cuts[job.Map].Filter.Options(); err == nil { // --since 1h means another time in each run
		since, until, _ := filter.Bounds() // the tools have checked them
		_, _ = fmt.Fprintln(digest, since, until)
	}
	for i := range tasks {
		if err := r.plan.Identify(digest, &tasks[i]); err != nil {
			return fingerprint{}, err
		}
	}
	return fingerprint{hex.EncodeToString(digest.Sum(nil))}, nil
}
