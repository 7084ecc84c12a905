package task

import (
	"bufio"
	"cmp"
	"context"
	"io"

	"mrtools/internal/extsort"
	"mrtools/internal/input"
	"mrtools/internal/key"
	"mrtools/internal/memory"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/pipe"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/schema"
	"mrtools/internal/window"
)

// gather is the first step of a reducer. It writes a header too, which gives meaning to names.
func (a *attempt) gather(ctx context.Context, s step) error {
	header := a.Shuffled.Headers[s.Side]
	a.mu.Lock()
	a.headerDue = header != nil && s.Side == job.Map
	a.mu.Unlock()
	if err := writeLine(s.stdout, header); err != nil {
		return err
	}
	return a.Gather(ctx, s.Side, io.MultiWriter(pipe.Tap(func(p []byte) { a.result.Read += int64(len(p)) }), s.stdout))
}

// check passes on the records for a combiner. It refuses those that the shuffle would.
func (a *attempt) check(_ context.Context, s step) error {
	return a.withKeys(s, func(r *keyed) error {
		out := bufio.NewWriterSize(s.stdout, record.BlockSize) // it keeps the first error
		_ = writeLine(out, r.header)
		return r.eachLine(func(line []byte, _ func(byte) []byte) { _, _ = out.Write(line) }, out.Flush)
	})
}

// sort writes any header, and then the records in the order of the stage's key, of its further keys, and of their lines.
// It does without mrsort, whose start would take longer than most parts of a small job.
func (a *attempt) sort(_ context.Context, s step) error {
	options := input.Options{Format: a.Spec.Format, Header: s.Header, Raw: true, Nulls: a.Spec.Nulls}
	return a.withRecords(s.stdin, outputOf(""), options, func(reader *input.Reader, origin *record.Origin) error {
		if s.Header && origin.Width() == 0 {
			return nil
		}
		keys, err := a.sortKeys(s.Stage, origin)
		if err != nil {
			return err
		}
		resources := memory.Resources{Budget: a.budget(), Threads: a.threads(), TempDir: a.TempDir}
		sorter := extsort.New(extsort.Config{Order: keys.Order(extsort.ByValue), Resources: resources})
		defer sorter.Close()
		newFiller := func() pipeline.Work[extsort.Batch] { return keys.NewFiller() }
		if err := pipeline.Run(reader, a.threads(), newFiller, func(_ *record.Block, batch *extsort.Batch) error { return sorter.AddBatch(batch) }); err != nil {
			return err
		}
		return cmp.Or(writeLine(s.stdout, origin.Heading()), sorter.Drain(extsort.Lines(s.stdout, '\n')))
	})
}

func (a *attempt) sortKeys(s job.Stage, origin *record.Origin) (keys extsort.LineKeys, err error) {
	list, err := origin.ParseList(s.Key)
	for _, fields := range list {
		keys.Parts = append(keys.Parts, key.Columns(schema.List{fields}.Columns(len(origin.Names())), origin.Format)...)
		if fields.End == schema.Open {
			rest := key.Columns([]int{fields.First}, origin.Format)[0]
			rest.EndField = key.LineEnd
			keys.Parts = append(keys.Parts, rest)
		}
	}
	if err != nil || s.Order == nil {
		return keys, err
	}
	further, err := a.parseOrder(s, origin)
	return extsort.LineKeys{Parts: append(keys.Parts, further...), Exact: origin.IsNamed()}, err
}

// parseOrder returns the keys of --sort.
func (a *attempt) parseOrder(s job.Stage, origin *record.Origin) ([]key.Part, error) {
	zone, unknown := window.LoadZone(a.Spec.Zone)
	parts, err := key.Parse(s.Order, key.Flags{}, origin)
	for i := range parts {
		parts[i].Zone = zone
	}
	return parts, cmp.Or(unknown, err)
}
