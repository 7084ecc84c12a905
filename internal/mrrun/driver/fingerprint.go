package driver

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/plan"
	"mrtools/internal/script"
)

// fingerprint sums up all that the tasks' output is known to depend on.
type fingerprint struct {
	Job string `json:"job"` // "" if the input cannot be known beforehand

	// Named has the stamps of the files that each word of the commands names.
	Named map[string]string `json:"named"`
}

// matches passes over a file that only one of two runs found: it is a marker, or the commands' own work.
func (f fingerprint) matches(other fingerprint) bool {
	for word, stamps := range f.Named {
		if theirs, found := other.Named[word]; found && theirs != stamps {
			return false
		}
	}
	return f.Job == other.Job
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
	outputs, err := r.journal.begin(current, !r.WritesParts)
	if outputs != nil {
		r.outputs = outputs
	}
	return err
}

func (r *run) fingerprint(tasks []job.Task) (fingerprint, error) {
	spec := r.Spec
	spec.ID, spec.Timeout = "", 0
	digest := sha256.New()
	_, _ = fmt.Fprintf(digest, "%q %#v %q %s\n", r.Version, spec, r.Leave, r.files.Hash())
	for i := range tasks {
		if err := r.plan.Identify(digest, &tasks[i]); err != nil {
			return fingerprint{}, err
		}
	}
	files := script.Files(r.Each)
	if r.Each == "" {
		for _, command := range []string{r.Map, r.Combine, r.Reduce} {
			maps.Copy(files, script.Files(command))
		}
	}
	named := map[string]string{}
	for word, paths := range files {
		for _, path := range paths {
			named[word] += fmt.Sprint(plan.Stamp(path))
		}
	}
	return fingerprint{hex.EncodeToString(digest.Sum(nil)), named}, nil
}
