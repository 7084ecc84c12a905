package plan

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/wire"
	"mrtools/internal/store"
)

// List plans, on a host, the files that live there. The tasks are neither packed nor numbered.
func List(spec *job.Spec, host string, listing wire.Listing) (tasks []job.Task, err error) {
	names := []string{listing.Glob}
	if !listing.Exact {
		if names, err = glob(ExpandHome(listing.Glob)); err == nil && names == nil {
			err = fs.ErrNotExist
		}
		if err != nil {
			return nil, store.Named(host+":"+listing.Glob, err)
		}
	}
	p := &Plan{Spec: spec, Block: listing.Block}
	for _, name := range names {
		if err := p.Add(listing.Kind, name); err != nil {
			return nil, fmt.Errorf("%s:%w", host, err)
		}
	}
	for _, s := range p.inputs {
		s.Name, s.Host = host+":"+s.Name, host
		if s.stream != nil {
			return nil, fmt.Errorf("%s: not a regular file", s.Name)
		}
		if err := p.cut(s, func(task job.Task) error { tasks = append(tasks, task); return nil }); err != nil {
			return nil, err
		}
	}
	return tasks, nil
}

// glob matches as a shell does, where a wildcard does not find hidden files.
func glob(pattern string) ([]string, error) {
	names, err := filepath.Glob(strings.ReplaceAll(pattern, "[!", "[^"))
	hidden := func(path string) int { return strings.Count("/"+filepath.Clean(path), "/.") }
	return slices.DeleteFunc(names, func(name string) bool { return hidden(name) > hidden(pattern) }), err
}

// ExpandHome does for a path on a host what its shell would have done with a leading ~/.
func ExpandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	return path
}
