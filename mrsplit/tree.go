package mrsplit

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"mrtools/internal/aggregate/arena"
	"mrtools/internal/codec"
	"mrtools/internal/format"
	"mrtools/internal/memory"
	"mrtools/internal/pipe"
	"mrtools/internal/progress"
	"mrtools/internal/record"
	"mrtools/internal/spool"
	"mrtools/internal/store"
	"mrtools/internal/vector"
)

// tree is the directories of --by in the making. No file stays open, so there may be any number. Lines wait in memory,
// in the order of the input. When that is full they go to their files or, if those are written as a whole, to a spill.
type tree struct {
	*byValue
	dir   *store.Dir
	spill *spool.File // nil if the files can be added to

	mu     sync.Mutex
	byName map[string]*leaf

	used    []*leaf // those that have had a record
	waiting arena.Arena
	spans   int // of all leaves
}

// leaf is the one file of a directory.
type leaf struct {
	name    string        // below the tree
	waiting []vector.Span // in the tree's
	isUsed  bool
	exists  bool
	dirty   int // bytes that the disk has not been asked to take
	spilled *spool.Stream
	sum     store.Summer
}

// mostWaiting leaves room for one more block in a Span.
const mostWaiting = memory.GiB

// writeTree runs fill on a new directory, which appears only if all goes well.
func (s *byValue) writeTree(fill func(*tree) error) error {
	dir, err := store.CreateDirVia(s.Dir, s.TempDir)
	if err != nil {
		return err
	}
	defer dir.Abort()
	t := &tree{byValue: s, dir: dir, byName: map[string]*leaf{}, waiting: arena.New(int(min(s.Budget/3, mostWaiting)))}
	defer t.waiting.Release()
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
	slices.SortFunc(t.used, func(a, b *leaf) int { return cmp.Compare(path.Dir(a.name), path.Dir(b.name)) })
	for _, l := range t.used {
		if err := dir.Finished(l.name); err != nil {
			return err
		}
		parts = append(parts, l.sum.Part(l.name))
	}
	return dir.Commit(parts)
}

// leafOf is safe for concurrent use.
func (t *tree) leafOf(dir string) *leaf {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byName[dir] == nil {
		t.byName[dir] = &leaf{name: dir + "/" + store.PartName(0, "."+cmp.Or(t.Input.To, "tsv"), t.Codec)}
	}
	return t.byName[dir]
}

func (t *tree) add(_ *record.Block, block *routed) error {
	base := uint32(t.waiting.Allocate(len(block.lines.Data)))
	copy(t.waiting.Bytes[base:], block.lines.Data)
	from := base
	for _, r := range block.runs {
		if !r.leaf.isUsed {
			r.leaf.isUsed, t.used = true, append(t.used, r.leaf)
		}
		r.leaf.waiting, from = append(r.leaf.waiting, vector.Span{From: from, To: base + r.end}), base+r.end
	}
	// More would not make the writes cheaper. A span's cost includes the lists that have been outgrown.
	const least, forEach, spanCost = 8 * memory.MiB, 16 * memory.KiB, 24
	t.spans += len(block.runs)
	if t.waiting.Used+spanCost*t.spans < min(t.waiting.Limit, max(least, len(t.used)*forEach)) {
		return nil
	}
	err := t.eachLeaf(t.flush)
	t.waiting.Reset()
	t.spans = 0
	return err
}

func (t *tree) eachLeaf(do func(*leaf) error) error {
	writing, failed := errgroup.WithContext(context.Background())
	var taken atomic.Int64
	for range t.Threads {
		writing.Go(func() (err error) {
			for i := int(taken.Add(1)); i <= len(t.used) && err == nil && failed.Err() == nil; i = int(taken.Add(1)) {
				err = do(t.used[i-1])
			}
			return err
		})
	}
	return writing.Wait()
}

var buffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 256*memory.KiB) }}

// writeWaiting passes on the lines of a leaf that are in memory, and forgets them.
func (t *tree) writeWaiting(out io.Writer, l *leaf) error {
	buffer, _ := buffers.Get().(*bufio.Writer)
	defer buffers.Put(buffer)
	buffer.Reset(out)
	for _, span := range l.waiting {
		_, _ = buffer.Write(t.waiting.Bytes[span.From:span.To]) // Flush reports it
	}
	l.waiting = nil
	return buffer.Flush()
}

func (t *tree) flush(l *leaf) error {
	switch {
	case l.waiting == nil:
		return nil
	case t.spill == nil:
		return t.appendTo(l, func(out io.Writer, isNew bool) error { return t.writeLines(out, isNew, l) })
	}
	if l.spilled == nil {
		l.spilled = t.spill.NewStream()
	}
	return t.writeWaiting(l.spilled, l)
}

// finish writes the rest of a leaf's file.
func (t *tree) finish(l *leaf) error {
	if t.spill == nil {
		return t.flush(l)
	}
	threads := max(1, t.Threads/len(t.used))
	return t.appendTo(l, func(out io.Writer, _ bool) error {
		return t.Codec.Compress(out, threads, func(out io.Writer) error {
			if !t.Input.Writes().Whole {
				return t.writeLines(out, true, l)
			}
			output := t.Input.Output()
			output.Threads = threads
			output.Budget /= int64(min(t.Threads, len(t.used)))
			output.IsPart = true
			return output.Write(out, func(sink *format.Sink) error {
				sink.Begin(t.columns)
				return t.writeLines(sink, false, l)
			})
		})
	})
}

// writeLines passes on all of a leaf's lines that are not yet in its file.
func (t *tree) writeLines(out io.Writer, isFirst bool, l *leaf) error {
	if isFirst && t.Input.Header {
		if _, err := out.Write(t.encoder.Header); err != nil {
			return err
		}
	}
	if l.spilled != nil {
		if err := pipe.Copy(out, l.spilled.Reader()); err != nil {
			return err
		}
	}
	return t.writeWaiting(out, l)
}

// appendTo makes a leaf's file if need be. Where names that differ by case are the same, a second one is an error.
func (t *tree) appendTo(l *leaf, write func(out io.Writer, isNew bool) error) error {
	staged := t.dir.Path(l.name)
	flags := os.O_WRONLY | os.O_APPEND
	isNew := !l.exists
	name := filepath.Join(t.Dir, l.name)
	l.exists = true
	if isNew {
		flags |= os.O_CREATE | os.O_EXCL
		if err := os.MkdirAll(filepath.Dir(staged), 0o777); err != nil {
			return store.Named(name, err)
		}
	}
	file, err := os.OpenFile(staged, flags, 0o666)
	if err != nil {
		return store.Named(name, err)
	}
	err = write(io.MultiWriter(file, &l.sum, pipe.Tap(func(written []byte) { l.dirty += len(written) })), isNew)
	if l.dirty >= 512*memory.KiB && !t.dir.Remote() { // so that the sync at the end finds little left
		store.StartWriteback(file)
		l.dirty = 0
	}
	return store.Named(name, errors.Join(err, file.Close()))
}
