package plan

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"mrtools/internal/codec"
	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/protocol"
	"mrtools/internal/source"
	"mrtools/internal/store"
)

// Lister asks a host for the result of List.
type Lister func(host string, listing protocol.Listing) ([]job.Task, error)

// Tasks passes the map tasks to use, in input order. Those of a stream come as it arrives.
func (p *Plan) Tasks(list Lister, use func(job.Task) error) error {
	packer := &packer{cuts: p.Spec.Cuts, use: use}
	if err := p.splits(list, packer.add); err != nil {
		return err
	}
	return packer.flush()
}

// splits passes a task for each split to use. With no Lister, all files are on this host.
func (p *Plan) splits(list Lister, use func(job.Task) error) (err error) {
	p.fetchFooters()
	add := func(task job.Task) error {
		p.planned[task.Kind] += task.Size()
		p.hasLead[task.Kind] = p.hasLead[task.Kind] || task.Pieces[0].AsLead() != nil
		return use(task)
	}
	for _, e := range p.inputs {
		if e.Host != "" && list != nil {
			err = p.listRemote(e, list, add)
		} else {
			err = p.cut(e, func(piece job.Piece) error {
				return add(job.Task{Kind: e.kind, Part: e.part, Pieces: []job.Piece{piece}})
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) listRemote(e *entry, list Lister, use func(job.Task) error) error {
	tasks, err := list(e.Host, protocol.Listing{Kind: e.kind, Glob: e.Path, Part: e.part, Planned: p.planned[e.kind]})
	for i := 0; i < len(tasks) && err == nil; i++ {
		piece := &tasks[i].Pieces[0]
		if e.Part != nil && piece.Stamp.Size != e.Part.Size {
			return hint.Errorf("run the job that left it again", "%s: the part has changed since it was left", e.Name)
		}
		piece.Part = cmp.Or(e.Part, piece.Part)
		err = use(tasks[i])
	}
	return err
}

// List plans, on a host, the files that live there. The tasks are neither packed nor numbered.
func List(spec *job.Spec, host string, listing protocol.Listing, getMrcat func() error) (tasks []job.Task, err error) {
	names := []string{listing.Glob}
	if listing.Part < 0 {
		if names, err = source.Glob(ExpandHome(listing.Glob)); names == nil {
			return nil, fmt.Errorf("%s:%w", host, cmp.Or(err, store.Named(listing.Glob, fs.ErrNotExist)))
		}
	}
	p := &Plan{Spec: spec}
	p.planned[listing.Kind] = listing.Planned
	for _, name := range names {
		if err := p.Add(listing.Kind, name); err != nil {
			return nil, fmt.Errorf("%s:%w", host, err)
		}
	}
	if p.MayNeedMrcat() {
		if err := getMrcat(); err != nil {
			return nil, fmt.Errorf("%s: %w", host, err)
		}
	}
	for _, e := range p.inputs {
		e.Name, e.Host, e.part = host+":"+e.Name, host, max(e.part, listing.Part)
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

// packer numbers tasks, tells them of the first input, and joins small files where that cannot be noticed.
type packer struct {
	cuts [2]job.Cut
	use  func(job.Task) error

	leads   [2]*input.Shape
	inLead  bool // the last piece was of the first input that is not empty
	pending job.Task
	weight  int64
	counts  [2]int
}

func (p *packer) add(task job.Task) error {
	const mostPieces, compressionRatio = 2000, 8
	piece, cut := task.Pieces[0], p.cuts[task.Kind]
	if p.inLead = p.inLead && piece.From > 0; !p.inLead {
		task.Lead = p.leads[task.Kind]
	}
	if p.leads[task.Kind] == nil {
		p.leads[task.Kind], p.inLead = piece.AsLead(), true
	}
	weight := piece.To - piece.From
	if codec.OfName(piece.Name) != codec.Plain {
		weight *= compressionRatio
	}
	piece.Columns = nil
	if piece.Whole {
		piece.Head = nil
	}
	// A part goes alone, so that its task can find a matching file by $MR_PART.
	packs := cut.Packs && task.Part < 0 && piece.Whole
	if held := p.pending.Pieces; held != nil && (!packs || p.pending.Kind != task.Kind || held[0].Host != piece.Host || p.weight+weight > cut.Block) {
		if err := p.flush(); err != nil {
			return err
		}
	}
	if p.pending.Pieces == nil {
		p.pending, p.pending.Pieces = task, nil
	}
	p.pending.Pieces, p.weight = append(p.pending.Pieces, piece), p.weight+weight
	if !packs || p.weight > cut.Block/2 || len(p.pending.Pieces) == mostPieces {
		return p.flush()
	}
	return nil
}

func (p *packer) flush() error {
	task := p.pending
	if task.Pieces == nil {
		return nil
	}
	p.pending, p.weight = job.Task{}, 0
	task.Number = p.counts[task.Kind]
	if task.Part < 0 {
		task.Part = task.Number
	}
	p.counts[task.Kind]++
	return p.use(task)
}

// Identify writes what tells a task's input from any other: stamps, or the bytes of what has none.
func (p *Plan) Identify(w io.Writer, task *job.Task) error {
	for _, piece := range task.Pieces {
		_, _ = fmt.Fprintf(w, "%d %d %q %q %d %d %v %v\n", task.Kind, task.Part, piece.Name, piece.Host, piece.From, piece.To, piece.Stamp, piece.Object)
		if piece.Stamp != (job.Stamp{}) || piece.To == 0 {
			continue
		}
		if err := p.Copy(protocol.Range{File: piece.File, From: piece.From, To: piece.To}, w); err != nil {
			return err
		}
	}
	return nil
}
