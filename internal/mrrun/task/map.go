package task

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/spool"
)

func (a *attempt) runMap(ctx context.Context) error {
	spec := a.Spec
	if a.Operands != nil {
		return a.runWhole(ctx)
	}
	if spec.Input(a.Kind).Header && !slices.ContainsFunc(a.Pieces, func(p job.Piece) bool { return p.To > 0 }) {
		return a.deliver(bytes.NewReader(nil), false) // there is no header to give to a command
	}
	stages, locate := []stage{source(a.feed)}, locator(a.inInput)
	if mapper := spec.Mapper(a.Kind); mapper != "" {
		stages, locate = append(stages, a.command(mapper)), inOutputOf("-m")
		if spec.MapsLineByLine() {
			stages[1] = a.bareMapper(a.inInput)
		}
	}
	switch {
	case !spec.Shuffles():
		stages = append(stages, sink(func(r io.Reader) error { return a.deliver(r, spec.Headed()) }))
	case spec.Aggregates != "":
		stages = append(stages, a.tool(locate, "mrreduce", a.aggregateArgs(a.readingArgs("--partial")...)...), a.scatter(anywhere))
	case spec.Combine != "" && a.Kind == job.Map:
		stages = append(stages, a.sortForCombine(locate), a.command(spec.Combine), a.scatter(inOutputOf("--combine")))
	default:
		stages = append(stages, a.scatter(locate))
	}
	if err := chain(ctx, stages...); err != nil {
		return err
	}
	return a.checkHeader(ctx, a.result.InputHeader != nil || spec.MapHeader && a.result.Read > 0)
}

// readingArgs adds the options of the mrreduce that reads the records.
func (a *attempt) readingArgs(args ...string) []string {
	if a.Spec.SkipBad {
		args = append(args, "--skip-bad")
	}
	if a.Spec.Raw {
		args = append(args, "--raw")
	}
	return args
}

// runWhole is the plain pipeline, which on one machine needs neither splits nor a shuffle to use all cores.
func (a *attempt) runWhole(ctx context.Context) error {
	operands := append([]string{"--skip", strconv.Itoa(a.Spec.Skip), "--"}, a.Operands...)
	args := a.aggregateArgs(a.readingArgs(a.topArgs()...)...)
	stages := []stage{a.tool(inStdin, "mrreduce", append(args, operands...)...)}
	if a.Spec.Map != "" {
		if a.Spec.Raw {
			operands = append([]string{"--raw"}, operands...)
		}
		stages = []stage{a.bareMapper(inStdin, operands...), a.tool(inOutputOf("-m"), "mrreduce", args...)}
	}
	first := stages[0]
	stages[0] = func(ctx context.Context, _, stdout *os.File) error { return first(ctx, a.Stdin, stdout) }
	fault := job.FaultOf(chain(ctx, append(stages, sink(func(r io.Reader) error { return a.deliver(r, a.Spec.Headed()) }))...))
	if fault != nil {
		fault.Final = true // a pipe cannot be read again
	}
	return fault.Err()
}

// sortForCombine checks the records, as the shuffle would have, and sorts them.
func (a *attempt) sortForCombine(locate locator) stage {
	return func(ctx context.Context, stdin, stdout *os.File) error {
		records, err := a.openRecords(stdin, locate)
		if err != nil || records.origin.Columns == 0 {
			return err
		}
		write := func(_ context.Context, w *os.File) error { return records.copyTo(w) }
		sort := a.sort(a.Spec.Key, a.Spec.Sort, records.origin.Header)
		return chain(ctx, source(write), func(ctx context.Context, sorted, _ *os.File) error { return sort(ctx, sorted, stdout) })
	}
}

// checkHeader demands a header of a task that was given one. The first map also tries --sort on it,
// so that a mistake there does not wait for the reducers.
func (a *attempt) checkHeader(ctx context.Context, due bool) error {
	header := a.result.Header
	switch {
	case header == nil && a.Spec.Headed() && due:
		return &job.Fault{Message: "the output has no header", Hint: "under -H or --map-header each command must write one, even above no records"}
	case a.Kind != job.Map || a.Number > 0 || len(a.Spec.Sort) == 0 || header == nil && a.Spec.Headed():
		return nil
	}
	return chain(ctx, source(func(_ context.Context, w *os.File) error { return writeLine(w, header) }),
		a.sort(a.Spec.Key, a.Spec.Sort, header), sink(discard))
}

func discard(r io.Reader) error {
	_, err := io.Copy(io.Discard, r)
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

// deliver passes on the task's final output, and notes its header and its sum.
func (a *attempt) deliver(r io.Reader, headed bool) error {
	var summer spool.Summer
	err := a.Spec.Codec.Compress(io.MultiWriter(a.Output, &summer), a.threads(), func(w io.Writer) error {
		if headed {
			buffered := bufio.NewReader(r)
			header, err := buffered.ReadBytes('\n')
			if len(header) > 0 {
				a.result.Header = bytes.TrimSuffix(header, []byte("\n"))
			}
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			r = io.MultiReader(bytes.NewReader(header), buffered)
		}
		out := lastByteWriter{Writer: w, last: '\n'}
		if _, err := spool.Copy(&out, r); err != nil || out.last == '\n' || a.Spec.Raw {
			return err
		}
		return writeLine(w, []byte{})
	})
	a.result.Output = summer.Sum()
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
