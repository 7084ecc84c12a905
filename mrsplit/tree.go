package mrsplit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"mrtools/internal/codec"
	"mrtools/internal/format"
	"mrtools/internal/memory"
	"mrtools/internal/pipe"
	"mrtools/internal/progress"
	"mrtools/internal/record"
	"mrtools/internal/spool"
	"mrtools/internal/store"
)

// tree is the directories of --by in the making. No file stays open, so there may be any number. The lines of each wait
// in memory. When that is full they go to their files or, if those are written as a whole, to a spill.
type tree struct {
	*byValue
	dir    *store.Dir
	leaves map[string]*leaf
	spill  *spool.File // nil if the files can be added to
	held   int64
}

// leaf is the one file of a directory.
type leaf struct {
	name    string // below the tree
	waiting []byte
	spilled *spool.Stream
	exists  bool
	sum     store.Summer
}

// writeTree runs fill on a new directory, which appears only if all goes well.
func (s *byValue) writeTree(fill func(*tree) error) error {
	dir, err := store.CreateDirVia(s.Dir, s.TempDir)
	if err != nil {
		return err
	}
	defer dir.Abort()
	t := &tree{byValue: s, dir: dir, leaves: map[string]*leaf{}}
	if s.Codec != codec.Plain || s.Input.Writes().Whole {
		t.spill = spool.NewSpill(s.TempDir)
		defer t.spill.Close()
	}
	if err := fill(t); err != nil {
		return err
	}
	if t.survey != nil {
		t.Input.Types = t.survey.Types()
	}
	progress.Phase("writing")
	if err := t.eachLeaf(t.finish); err != nil {
		return err
	}
	var parts []store.Part
	for _, name := range slices.Sorted(maps.Keys(t.leaves)) {
		l := t.leaves[name]
		if err := dir.Finished(l.name); err != nil {
			return err
		}
		parts = append(parts, l.sum.Part(l.name))
	}
	return dir.Commit(parts)
}

func (t *tree) add(_ *record.Block, block *grouped) error {
	start := 0
	for _, g := range block.groups {
		l := t.leaves[g.dir]
		if l == nil {
			l = &leaf{name: g.dir + "/" + store.PartName(0, "."+cmp.Or(t.Input.To, "tsv"), t.Codec)}
			t.leaves[g.dir] = l
		}
		before := cap(l.waiting)
		l.waiting, start = append(l.waiting, block.lines.Data[start:g.end]...), g.end
		t.held += int64(cap(l.waiting) - before)
	}
	// More would not make the writes cheaper. The budget also pays for the buffers that have been outgrown.
	const least, forEach = 8 * memory.MiB, 64 * memory.KiB
	if t.held < min(t.Budget/3, max(least, int64(len(t.leaves))*forEach)) {
		return nil
	}
	t.held = 0
	return t.eachLeaf(t.flush)
}

func (t *tree) eachLeaf(do func(*leaf) error) error {
	writing, failed := errgroup.WithContext(context.Background())
	writing.SetLimit(t.Threads)
	for _, l := range t.leaves {
		if failed.Err() == nil {
			writing.Go(func() error { return do(l) })
		}
	}
	return writing.Wait()
}

// flush frees a leaf's memory.
func (t *tree) flush(l *leaf) (err error) {
	lines := l.waiting
	switch l.waiting = nil; {
	case lines == nil:
	case t.spill == nil:
		err = t.appendTo(l, func(out io.Writer, isNew bool) error { return t.writeLines(out, isNew, bytes.NewReader(lines)) })
	default:
		l.spilled = cmp.Or(l.spilled, t.spill.NewStream())
		_, err = l.spilled.Write(lines)
	}
	return err
}

// finish writes the rest of a leaf's file.
func (t *tree) finish(l *leaf) error {
	if t.spill == nil {
		return t.flush(l)
	}
	var lines io.Reader = bytes.NewReader(l.waiting)
	if l.waiting = nil; l.spilled != nil {
		lines = io.MultiReader(l.spilled.Reader(), lines)
	}
	threads := max(1, t.Threads/len(t.leaves))
	return t.appendTo(l, func(out io.Writer, _ bool) error {
		return t.Codec.Compress(out, threads, func(out io.Writer) error {
			if !t.Input.Writes().Whole {
				return t.writeLines(out, true, lines)
			}
			output := t.Input.Output()
			output.Threads, output.IsPart = threads, true
			return output.Write(out, func(sink *format.Sink) error {
				sink.Begin(t.columns)
				return pipe.Copy(sink, lines)
			})
		})
	})
}

func (t *tree) writeLines(out io.Writer, isNew bool, lines io.Reader) error {
	if isNew && t.Input.Header {
		if _, err := out.Write(t.encoder.Header); err != nil {
			return err
		}
	}
	_, err := io.Copy(out, lines)
	return err
}

// appendTo makes a leaf's file if need be. Where names that differ by case are the same, a second one is an error.
func (t *tree) appendTo(l *leaf, write func(out io.Writer, isNew bool) error) error {
	path, flags, isNew := t.dir.Path(l.name), os.O_WRONLY|os.O_APPEND, !l.exists
	name := filepath.Join(t.Dir, l.name)
	if l.exists = true; isNew {
		flags |= os.O_CREATE | os.O_EXCL
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return store.Named(name, err)
		}
	}
	file, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return store.Named(name, err)
	}
	return store.Named(name, errors.Join(write(io.MultiWriter(file, &l.sum), isNew), file.Close()))
}
