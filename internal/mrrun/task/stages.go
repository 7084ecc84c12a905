package task

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"mrtools/internal/caller"
	"mrtools/internal/format"
	"mrtools/internal/input"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/pipe"
	"mrtools/internal/sealed"
	"mrtools/internal/store"
)

// runStages makes a pipeline of the task's stages. Each is told by shapes what the one before it writes.
func (a *attempt) runStages(ctx context.Context) error {
	if a.lacksHeader() { // which every command is promised
		return a.write(job.Stage{}, bytes.NewReader(nil))
	}
	var steps []step
	var shapes []input.Shape
	if a.StdinName != "" {
		shapes = []input.Shape{{Name: sealed.Text(a.StdinName), Size: input.ToEnd}}
	}
	for _, s := range a.Spec.Stages[a.Kind] {
		add := func(run func(context.Context, step) error, writes []input.Shape) {
			followsMapper := len(steps) > 0 && steps[len(steps)-1].Option == job.MapOption
			steps = append(steps, step{Stage: s, run: run, shapes: shapes, followsMapper: followsMapper})
			shapes = writes
		}
		switch s.Op {
		case job.Pass:
			add(a.pass, a.storedShapes())
		case job.Read:
			a.feeds = make(chan *caller.Feed, 1)
			add(a.feed, a.readShapes(s))
		case job.Gather:
			add(a.gather, nil)
			if s.Key != "" {
				add(a.sort, nil)
			}
		case job.Run:
			add(a.command, outputOf(s.Option))
		case job.Tool:
			add(a.tool, outputOf(s.Option))
		case job.DropHeader:
			add(a.dropHeader, shapes)
		case job.Sort:
			add(a.check, nil)
			add(a.sort, nil)
		case job.Scatter:
			add(a.scatter, nil)
		case job.Save:
			path, err := a.scratchPath("with")
			defer os.Remove(path) //nolint:errcheck // what stays goes with the scratch directory
			add(func(_ context.Context, s step) error {
				return store.WritePart(path, func(w io.Writer) error { return pipe.Copy(w, s.stdin) })
			}, nil)
			if err != nil {
				return err
			} else if err := chain(ctx, steps); err != nil {
				return err
			}
			steps, a.env = nil, append(a.env, "MR_WITH="+path)
		case job.Deliver:
			add(a.deliver, nil)
		}
	}
	return chain(ctx, steps)
}

// lacksHeader reports whether the task's inputs are to have a header, but are empty.
func (a *attempt) lacksHeader() bool {
	readsInputs := a.Kind <= job.With && a.Pieces != nil
	hasBytes := func(p job.Piece) bool { return p.To > 0 || p.Head != nil }
	return readsInputs && a.Spec.Cuts[a.Kind].Input.Header && !slices.ContainsFunc(a.Pieces, hasBytes)
}

// outputOf describes what the command of an option writes, or with none a tool of the job's own.
func outputOf(option string) []input.Shape {
	shape := input.Shape{Size: input.ToEnd, Decoded: true}
	if option != "" {
		shape.Name = sealed.Text(outputName + option)
	}
	return []input.Shape{shape}
}

const outputName = "the output of "

func (a *attempt) dropHeader(_ context.Context, s step) error {
	lines := bufio.NewReader(s.stdin)
	if keep := s.KeepFirst && a.isFirst(); !keep {
		_, _ = lines.ReadBytes('\n') // an error comes again
	}
	return pipe.Copy(s.stdout, lines)
}

// noteHeader records the header of the task's output, and demands one of a task that was given one.
func (a *attempt) noteHeader(header []byte) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.result.Header = header
	if header == nil && a.headerDue {
		return &job.Fault{Message: "the output has no header", Hint: "under -H or --map-header each command must write one, even above no records"}
	}
	return nil
}

// deliver passes on the task's final output, and notes its header.
func (a *attempt) deliver(_ context.Context, s step) error {
	if !s.Header {
		return a.write(s.Stage, s.stdin)
	}
	rest := bufio.NewReader(s.stdin)
	line, err := rest.ReadBytes('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	} else if len(line) == 0 {
		line = nil
	}
	if err := a.noteHeader(bytes.TrimSuffix(line, []byte("\n"))); err != nil {
		return err
	}
	return a.write(s.Stage, io.MultiReader(bytes.NewReader(line), rest))
}

// write puts lines into the format of the output, and notes their sum.
func (a *attempt) write(s job.Stage, lines io.Reader) error {
	var summer store.Summer
	s.Output.Threads, s.Output.TempDir = a.threads(), a.TempDir
	err := a.Spec.Codec.Compress(io.MultiWriter(a.Output, &summer), a.threads(), func(w io.Writer) error {
		return s.Output.Write(w, func(w *format.Sink) error {
			w.BeginAtHeader(a.Shuffled.Kinds...)
			last := byte('\n')
			if err := pipe.Copy(io.MultiWriter(w, pipe.Tap(func(p []byte) { last = p[len(p)-1] })), lines); err != nil || last == '\n' || a.Spec.Raw || s.IsEncoded {
				return err
			}
			return writeLine(w, []byte{})
		})
	})
	a.result.Output, a.result.Kinds = summer, a.Shuffled.Kinds
	if s.Output.Writes().Keyed { // which has no header
		a.result.Header = nil
	}
	return err
}

// writeLine writes nothing for a nil line.
func writeLine(w io.Writer, line []byte) error {
	if line == nil {
		return nil
	}
	_, err := w.Write(append(slices.Clip(line), '\n'))
	return err
}
