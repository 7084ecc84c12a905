package plan

import (
	"fmt"
	"io"

	"mrtools/internal/codec"
	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/wire"
)

// Lister asks a host for the result of List.
type Lister func(host string, listing wire.Listing) ([]job.Task, error)

// Tasks passes the map tasks to use, in input order. Those of a stream come as it arrives.
func (p *Plan) Tasks(list Lister, use func(job.Task) error) error {
	if p.whole != nil {
		return use(job.Task{Operands: p.whole})
	}
	packer := &packer{Plan: p, use: use, packs: [2]bool{job.Map: p.Spec.HidesSplits(), job.With: true}}
	for _, s := range p.inputs {
		var err error
		if s.Host == "" {
			err = p.cut(s, packer.add)
		} else {
			err = p.listRemote(s, list, packer.add)
		}
		if err != nil {
			return err
		}
	}
	return packer.flush()
}

func (p *Plan) cut(s *source, use func(job.Task) error) error {
	var content input.Content = s.stream
	if s.stream == nil {
		file, release, err := s.file()
		if err != nil {
			return err
		}
		defer release()
		content = fixed{io.NewSectionReader(file, 0, s.Stamp.Size)}
	}
	block := p.Block
	if s.part >= 0 {
		block = 0
	}
	for split, err := range input.Cut(s.Name, content, block, p.Spec.Input(s.kind)) {
		if err != nil {
			return err
		}
		piece := s.Piece
		if piece.Split = split; s.stream != nil {
			s.stream.noteCut(split.To)
		}
		if err := use(job.Task{Kind: s.kind, Part: s.part, Pieces: []job.Piece{piece}}); err != nil {
			return err
		}
	}
	return nil
}

type fixed struct{ *io.SectionReader }

func (f fixed) Length() (int64, error) { return f.Size(), nil }

func (p *Plan) listRemote(s *source, list Lister, use func(job.Task) error) error {
	listing := wire.Listing{Kind: s.kind, Glob: s.Path, Block: p.Block}
	if listing.Exact = s.part >= 0; listing.Exact {
		listing.Block = 0
	}
	tasks, err := list(s.Host, listing)
	for i := 0; i < len(tasks) && err == nil; i++ {
		if listing.Exact {
			if tasks[i].Part = s.part; tasks[i].Pieces[0].To != s.Stamp.Size {
				return hint.Errorf("run the job that left it again", "%s: the part has changed since it was left", s.Name)
			}
		}
		err = use(tasks[i])
	}
	return err
}

// packer numbers tasks, and joins small ones where that cannot be noticed.
type packer struct {
	*Plan
	use   func(job.Task) error
	packs [2]bool

	pending job.Task
	weight  int64
	counts  [2]int
}

func (p *packer) add(task job.Task) error {
	const mostPieces, compressionRatio = 2000, 8
	piece := task.Pieces[0]
	weight := piece.To - piece.From
	if codec.OfName(piece.Name) != codec.Plain {
		weight *= compressionRatio
	}
	// A part goes alone, so that its task can find a matching file by $MR_PART.
	packs := p.packs[task.Kind] && task.Part < 0
	if held := p.pending.Pieces; held != nil && (!packs || p.pending.Kind != task.Kind || held[0].Host != piece.Host || p.weight+weight > p.Block) {
		if err := p.flush(); err != nil {
			return err
		}
	}
	task.Pieces = p.pending.Pieces
	task.Pieces = append(task.Pieces, piece)
	p.pending, p.weight = task, p.weight+weight
	if !packs || p.weight > p.Block/2 || len(task.Pieces) == mostPieces {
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
	if task.Number = p.counts[task.Kind]; task.Part < 0 {
		task.Part = task.Number
	}
	p.counts[task.Kind]++
	return p.use(task)
}

// Identify writes what tells a task's input from any other: stamps, or the bytes of what has none.
func (p *Plan) Identify(w io.Writer, task *job.Task) error {
	for _, piece := range task.Pieces {
		_, _ = fmt.Fprintf(w, "%d %d %q %q %d %d %v\n", task.Kind, task.Part, piece.Name, piece.Host, piece.From, piece.To, piece.Stamp)
		if piece.Stamp == (job.Stamp{}) {
			err := p.Read(wire.Range{File: piece.File, From: piece.From, To: piece.To}, func(r io.Reader) error {
				_, err := io.Copy(w, r)
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
