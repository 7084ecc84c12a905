package driver

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"

	"mrtools/internal/caller"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/script"
	"mrtools/internal/source"
)

// tools are those that can describe themselves.
var tools = []string{"mrjoin", "mrmap", "mrreduce", "mrsort"}

// findFacts leaves what is wrong with the inputs for the plan to say.
func findFacts(o *job.Options) job.Facts {
	facts := job.Facts{Ask: ask}
	facts.Mapper, facts.Alone = script.First(o.Map)
	if !o.Local() {
		return facts
	}
	inputs, err := source.Resolve(o.Inputs...)
	facts.Here = err == nil && !slices.ContainsFunc(inputs, func(in source.Input) bool {
		// Tools run in process groups of their own, which cannot read a terminal.
		return in.Info == nil || in.Path == source.Stdin && term.IsTerminal(int(os.Stdin.Fd()))
	})
	facts.OneFile = len(inputs) == 1 && inputs[0].Part == nil && inputs[0].Object == nil
	return facts
}

func ask(args []string) (*caller.Description, error) {
	if len(args) == 0 || strings.HasPrefix(args[0], ".") || !slices.Contains(tools, filepath.Base(args[0])) {
		return nil, nil
	}
	description, fault, err := caller.Ask(context.Background(), filepath.Base(args[0]), args[1:]...)
	if fault != nil {
		return nil, fault.Err()
	}
	return description, err
}
