package task

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"mrtools/internal/format"
	"mrtools/internal/input"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/spool"
	"mrtools/internal/sealed"
	"mrtools/internal/store"
)

// runStages makes a pipeline of the task's stages. Each is told by shapes what the one before it writes.
func (a *attempt) runStages(ctx context.Context) error {
	var pipeline []stage
	var shapes []input.Shape
	if a.StdinName != "" {
		shapes = []input.Shape{{Name: sealed.Text(a.StdinName), Size: input.ToEnd}}
	}
	if a.Kind <= job.With && a.Pieces != nil && a.Spec.Cuts[a.Kind].Input.Header && !slices.ContainsFunc(a.Pieces, func(p job.Piece) bool { return p.To > 0 }) {
		return a.deliver(job.Stage{}, bytes.NewReader(nil)) // there is no header to give to a command
	}
	for _, s := range a.Spec.Stages[a.Kind] {
		var next stage
		switch read := shapes; s.Op {
		case job.Pass:
			next, shapes = producer(a.pass), a.storedShapes()
		case job.Read:
			next, shapes = producer(func(ctx context.Context, w *os.File) error { return a.read(ctx, s, w) }), a.readShapes(s)
		case job.Gather:
			next, shapes = a.gather(s), nil
		case job.Run:
			next, shapes = a.command(s, read), outputOf(s.Option)
		case job.Tool:
			next, shapes = a.tool(s, read), outputOf(s.Option)
		case job.DropHeader:
			next = a.dropHeader(s)
		case job.Sort:
			next, shapes = a.checkAndSort(s, read), nil
		case job.Scatter:
			next = a.scatter(s, read)
		case job.Save:
			path, err := a.save(ctx, pipeline)
			defer os.Remove(path) //nolint:errcheck // what stays goes with the scratch directory
			if err != nil {
				return err
			}
			pipeline = nil
			continue
		case job.Deliver:
			next = func(_ context.Context, stdin, _ *os.File) error { return a.deliver(s, stdin) }
		}
		pipeline = append(pipeline, next)
	}
	if a.Kind == job.Each {
		return a.spawning(ctx, pipeline)
	}
	return chain(ctx, pipeline...)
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

// save runs a pipeline into the file $MR_WITH.
func (a *attempt) save(ctx context.Context, pipeline []stage) (path string, err error) {
	if path, err = a.scratchPath("with"); err != nil {
		return "", err
	}
	err = chain(ctx, append(pipeline, func(_ context.Context, stdin, _ *os.File) error {
		return store.WritePart(path, func(w io.Writer) error { return spool.CopyTo(w)(stdin) })
	})...)
	a.env = append(a.env, "MR_WITH="+path)
	return path, err
}

// spawning runs a pipeline, and passes on what it has written to the file $MR_SPAWN.
func (a *attempt) spawning(ctx context.Context, pipeline []stage) error {
	if bytes.IndexByte(a.Line, 0) >= 0 && a.Spec.Format.Separator != 0 {
		return &job.Fault{Message: "an argument cannot hold a NUL byte", Final: true}
	}
	path, err := a.scratchPath("spawn")
	if err != nil {
		return err
	}
	a.env = append(a.env, "MR_SPAWN="+path)
	err = chain(ctx, pipeline...)
	if unread := store.ReadFile(path, spool.CopyTo(a.Spawn)); !errors.Is(unread, fs.ErrNotExist) {
		return errors.Join(err, unread, os.Remove(path))
	}
	return err
}

func (a *attempt) dropHeader(s job.Stage) stage {
	keep := s.KeepFirst && a.Lead == nil && a.Pieces[0].From == 0
	return func(ctx context.Context, stdin, stdout *os.File) error {
		lines := bufio.NewReader(stdin)
		if !keep {
			_, _ = lines.ReadBytes('\n') // an error comes again
		}
		return producer(func(_ context.Context, w *os.File) error { return spool.CopyTo(w)(lines) })(ctx, nil, stdout)
	}
}

// noteHeader records the header of the task's output, and demands one of a task that was given one.
func (a *attempt) noteHeader(header []byte) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.result.Header = header; header == nil && a.headerDue {
		return &job.Fault{Message: "the output has no header", Hint: "under -H or --map-header each command must write one, even above no records"}
	}
	return nil
}

// deliver passes on the task's final output, and notes its header and its sum.
func (a *attempt) deliver(s job.Stage, r io.Reader) error {
	if s.Header {
		buffered := bufio.NewReader(r)
		line, err := buffered.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if r = io.MultiReader(bytes.NewReader(line), buffered); len(line) == 0 {
			line = nil
		}
		if err := a.noteHeader(bytes.TrimSuffix(line, []byte("\n"))); err != nil {
			return err
		}
	}
	var summer spool.Summer
	s.Output.Threads, s.Output.TempDir = a.threads(), a.TempDir
	err := a.Spec.Codec.Compress(io.MultiWriter(a.Output, &summer), a.threads(), func(w io.Writer) error {
		return s.Output.Write(w, func(w io.Writer) error {
			format.Describe(w, nil, a.Shuffled.Kinds, false)
			out := lastByteWriter{Writer: w, last: '\n'}
			if _, err := spool.Copy(&out, r); err != nil || out.last == '\n' || a.Spec.Raw {
				return err
			}
			return writeLine(w, []byte{})
		})
	})
	a.result.Output, a.result.Kinds = summer.Sum(), a.Shuffled.Kinds
	if s.Output.To == format.JSON { // which has no header
		a.result.Header = nil
	}
	return err
}

type lastByteWriter struct {
	io.Writer
	last byte
}

func (w *lastByteWriter) Write(p []byte) (int, error) {
	w.last = p[len(p)-1]
	return w.Writer.Write(p)
}

// writeLine writes nothing for a nil line.
func writeLine(w io.Writer, line []byte) error {
	if line == nil {
		return nil
	}
	_, err := w.Write(append(slices.Clip(line), '\n'))
	return err
}
