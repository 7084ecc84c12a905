package plan

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"mrtools/internal/hint"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/protocol"
	"mrtools/internal/source"
	"mrtools/internal/store"
)

// Hosts are those on which inputs live.
type Hosts interface {
	// List asks a host for the result of the function List. It may be called for several at once.
	List(host string, listing protocol.Listing) ([]job.Task, error)
	// Failed hears that a host could not. If it returns nil, the job goes on without that host.
	Failed(host string, err error) error
	// Note hears of what is no fault.
	Note(news error)
}

// addEveryHost adds *:GLOB, as an input for each of the job's hosts.
func (p *Plan) addEveryHost(kind job.Kind, glob string) error {
	if p.Hosts == nil {
		return fmt.Errorf("%s%s: the job has no hosts of its own", job.EveryHost, glob)
	}
	var group []*entry
	for _, host := range p.Hosts {
		e := p.append(kind, source.Input{Name: host + ":" + glob})
		e.Host, e.Path, e.everyHost = host, glob, true
		group = append(group, e)
	}
	group[0].group = group
	return nil
}

// listRemote passes the tasks of inputs that live on hosts to use. The hosts are asked side by side.
func (p *Plan) listRemote(group []*entry, hosts Hosts, use func(job.Task) error) error {
	listed, failures := make([][]job.Task, len(group)), make([]error, len(group))
	var listing sync.WaitGroup
	for i, e := range group {
		request := protocol.Listing{Kind: e.kind, Glob: e.Path, Part: e.part, Planned: p.planned[e.kind], MayBeAbsent: e.everyHost}
		listing.Go(func() { listed[i], failures[i] = hosts.List(e.Host, request) })
	}
	listing.Wait()
	var lacking []string
	for i, e := range group {
		var err error
		switch {
		case failures[i] != nil:
			err = hosts.Failed(e.Host, failures[i])
		case len(listed[i]) == 0:
			lacking = append(lacking, e.Host)
		default:
			err = e.useListed(listed[i], use)
		}
		if err != nil {
			return err
		}
	}
	if len(lacking) == len(group) {
		return fmt.Errorf("%s%s: no host has such a file", job.EveryHost, group[0].Path)
	} else if lacking != nil {
		hosts.Note(fmt.Errorf("no file matches %s on %s", group[0].Path, strings.Join(lacking, ", ")))
	}
	return nil
}

func (e *entry) useListed(tasks []job.Task, use func(job.Task) error) error {
	for _, task := range tasks {
		piece := &task.Pieces[0]
		if e.Part != nil && piece.Stamp.Size != e.Part.Size {
			return hint.Errorf("run the job that left it again", "%s: the part has changed since it was left", e.Name)
		}
		piece.Part = cmp.Or(e.Part, piece.Part)
		if err := use(task); err != nil {
			return err
		}
	}
	return nil
}

// List plans, on a host, the files that live there. The tasks are neither packed nor numbered.
func List(spec *job.Spec, host string, listing protocol.Listing, getMrcat func() error) (tasks []job.Task, err error) {
	p := &Plan{Spec: spec}
	p.planned[listing.Kind] = listing.Planned
	if listing.Part >= 0 {
		err = p.Add(listing.Kind, listing.Glob)
	} else if err = p.addLogs(listing.Kind, ExpandHome(listing.Glob)); err == nil && p.inputs == nil && !listing.MayBeAbsent {
		err = store.Named(listing.Glob, fs.ErrNotExist)
	}
	if err != nil {
		return nil, fmt.Errorf("%s:%w", host, err)
	}
	if p.MayNeedMrcat() {
		if err := getMrcat(); err != nil {
			return nil, fmt.Errorf("%s: %w", host, err)
		}
	}
	for _, e := range p.inputs {
		e.Name = host + ":" + e.Name
		e.Host = host
		e.part = max(e.part, listing.Part)
		if e.stream != nil {
			return nil, fmt.Errorf("%s: not a regular file", e.Name)
		}
	}
	err = p.splits(nil, func(task job.Task) error { tasks = append(tasks, task); return nil })
	return tasks, err
}

// ExpandHome does for a path on a host what its shell would have done with a leading ~/.
func ExpandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	return path
}
