package task

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/spool"
	"mrtools/internal/record"
	"mrtools/internal/temp"
)

func (a *attempt) runReduce(ctx context.Context) error {
	spec := a.Spec
	if spec.WithKey != "" {
		path, err := a.scratchPath("with")
		if err != nil {
			return err
		}
		defer os.Remove(path) //nolint:errcheck // what stays goes with the scratch directory
		if err := a.saveWith(ctx, path); err != nil {
			return err
		}
		a.env = append(a.env, "MR_WITH="+path)
	}
	stages := a.sorted(job.Map, spec.Key, spec.Sort)
	if spec.Aggregates != "" {
		args := append(a.aggregateArgs("--merge", "--raw"), a.topArgs()...)
		stages = append(stages[:1], a.tool(anywhere, "mrreduce", args...))
	} else if spec.Reduce != "" {
		stages = append(stages, a.command(spec.Reduce))
	}
	a.result.KeyFields = a.Shuffled.KeyFields
	if err := chain(ctx, append(stages, sink(func(r io.Reader) error { return a.deliver(r, spec.Headed()) }))...); err != nil {
		return err
	}
	return a.checkHeader(ctx, a.Shuffled.Headers[job.Map] != nil)
}

// sorted returns the stages that yield this reducer's part of one side.
func (a *attempt) sorted(side job.Kind, key string, further []string) []stage {
	header := a.Shuffled.Headers[side]
	gather := source(func(ctx context.Context, w *os.File) error {
		if err := writeLine(w, header); err != nil {
			return err
		}
		return a.Gather(ctx, side, countingWriter{w, &a.result.Read})
	})
	if header == nil && a.Spec.Headed() { // there are no records either
		return []stage{gather}
	}
	return []stage{gather, a.sort(key, further, header)}
}

type countingWriter struct {
	io.Writer
	count *int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	*w.count += int64(len(p))
	return w.Writer.Write(p)
}

func (a *attempt) saveWith(ctx context.Context, path string) error {
	return chain(ctx, append(a.sorted(job.With, a.Spec.WithKey, nil), sink(func(r io.Reader) error {
		file, err := os.Create(path)
		if err == nil {
			_, err = spool.Copy(file, r)
			err = errors.Join(err, file.Close())
		}
		return temp.Error(a.TempDir, err)
	}))...)
}

func (a *attempt) runEach(ctx context.Context) error {
	spawn, err := a.scratchPath("spawn")
	if err != nil {
		return err
	}
	a.env = append(a.env, "MR_SPAWN="+spawn)
	var args []string
	for _, field := range a.Spec.Format.Split(a.Line) {
		args = append(args, string(field))
	}
	if bytes.IndexByte(a.Line, 0) >= 0 && a.Spec.Format.Separator != 0 {
		return &job.Fault{Message: "an argument cannot hold a NUL byte", Final: true}
	}
	err = chain(ctx, a.command(a.Spec.Each, args...), sink(func(r io.Reader) error { return a.deliver(r, a.Spec.Headed()) }))
	spawned, unread := os.ReadFile(spawn)
	if errors.Is(unread, fs.ErrNotExist) {
		return err
	}
	a.result.Spawned = spawned
	return errors.Join(err, unread, os.Remove(spawn))
}

// Collate merges the rows of aggregating reducers, which write gives one after the other with no header,
// into what one mrreduce would have printed.
func (s *Site) Collate(ctx context.Context, keyFields int, write func(io.Writer) error, out io.Writer) error {
	a := &attempt{Site: s, Attempt: &job.Attempt{Task: job.Task{Kind: job.Reduce}, Share: 1}}
	a.env = a.variables()
	format := record.Format{Separator: s.Spec.Format.Separator}
	// Only under -H does mrsort put an empty number below all others, so it gets a header to go by.
	header := append(bytes.Repeat([]byte{'k', format.Separator}, keyFields), 'n')
	args := append(formatArgs(format, true), "--raw", "-s")
	if s.Spec.Top > 0 {
		args = append(args, fmt.Sprintf("-k%d,%[1]dnr", keyFields+1), "--limit", strconv.Itoa(s.Spec.Top))
	}
	args = append(args, keyArgs(record.List{{End: keyFields}}, 0, format)...)
	return chain(ctx, source(func(_ context.Context, w *os.File) error {
		if err := writeLine(w, header); err != nil {
			return err
		}
		return write(w)
	}), a.tool(anywhere, "mrsort", args...), sink(func(r io.Reader) error {
		if _, err := io.ReadFull(r, make([]byte, len(header)+1)); err != nil {
			return err
		}
		_, err := spool.Copy(out, r)
		return err
	}))
}
