package plan

import (
	"fmt"
	"io"

	"mrtools/internal/codec"
	"mrtools/internal/input"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/protocol"
)

// Tasks passes the map tasks to use, in input order. Those of a stream come as it arrives.
func (p *Plan) Tasks(hosts Hosts, use func(job.Task) error) error {
	packer := &packer{cuts: p.Spec.Cuts, use: use}
	if err := p.splits(hosts, packer.add); err != nil {
		return err
	}
	return packer.flush()
}

// splits passes a task for each split to use. With no Hosts, all files are on this host.
func (p *Plan) splits(hosts Hosts, use func(job.Task) error) (err error) {
	p.fetchFooters()
	add := func(task job.Task) error {
		p.planned[task.Kind] += task.Size()
		p.hasLead[task.Kind] = p.hasLead[task.Kind] || task.Pieces[0].AsLead() != nil
		return use(task)
	}
	for _, e := range p.inputs {
		switch {
		case e.group != nil:
			err = p.listRemote(e.group, hosts, add)
		case e.unwanted:
		case e.everyHost: // its group has been listed
		case e.Host != "" && hosts != nil:
			err = p.listRemote([]*entry{e}, hosts, add)
		default:
			continues := false
			err = p.cut(e, func(piece job.Piece) error {
				piece.Continues, continues = continues, true
				return add(job.Task{Kind: e.kind, Part: e.part, Pieces: []job.Piece{piece}})
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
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
	if p.inLead = p.inLead && piece.Continues; !p.inLead {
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
	held := p.pending.Pieces
	isAlike := held != nil && p.pending.Kind == task.Kind && held[0].Host == piece.Host
	if joins := packs && isAlike && p.weight+weight <= cut.Block; held != nil && !joins {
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
