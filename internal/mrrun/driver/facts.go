package driver

import (
	"os"
	"slices"

	"golang.org/x/term"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/script"
	"mrtools/internal/source"
)

// findFacts leaves what is wrong with the inputs for the plan to say.
func findFacts(o *job.Options) job.Facts {
	facts := job.Facts{Ask: script.Ask}
	var env []string
	if o.TempDir != "" { // as in a task
		env = []string{"TMPDIR=" + o.TempDir}
	}
	facts.Mapper, facts.Alone = script.First(o.Map, env...)
	if o.Where.Launcher != "" {
		facts.Size = sizeOf(o.Inputs)
	}
	if !o.Local() {
		return facts
	}
	inputs, err := source.Resolve(o.Inputs...)
	facts.Here = err == nil && !slices.ContainsFunc(inputs, func(in source.Input) bool {
		// Tools run in process groups of their own, which cannot read a terminal.
		return in.Info == nil || in.Path == source.Stdin && term.IsTerminal(int(os.Stdin.Fd()))
	})
	facts.OneFile = len(inputs) == 1 && inputs[0].Part == nil && inputs[0].Object == nil && inputs[0].Partition == nil
	return facts
}

// sizeOf returns 0 unless all paths are those of regular files.
func sizeOf(paths []string) (size int64) {
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			return 0
		}
		size += info.Size()
	}
	return size
}
