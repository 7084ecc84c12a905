package seglog

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"

	"mrtools/internal/hint"
	"mrtools/internal/sealed"
	"mrtools/internal/store"
)

// Deliver appends to their logs those lines of an outbox that have not arrived yet. It may be killed and
// called again, until Forget is.
func Deliver(outbox string) error {
	return eachIndex(outbox, func(x *index, linesPath string) error {
		log, err := Open(string(x.Dir))
		if err == nil && (log.Partitions != x.Log.Partitions || log.Key != x.Log.Key || log.Header != x.Log.Header) {
			err = fmt.Errorf("%s: is not the log that the lines in %s were meant for", x.Dir, outbox)
		}
		if err != nil {
			return hint.With(err, "put the log back, or make an empty one with the same options and header")
		}
		lines, err := os.Open(linesPath)
		if err != nil {
			return store.Named(linesPath, err)
		}
		defer lines.Close() //nolint:errcheck // it is only read
		if err := log.Expire(x.Retention); err != nil {
			return err
		}
		err = x.eachPartition(log, func(a *appender, extents []extent) error { return a.deliver(x.ID, lines, extents) })
		if err != nil {
			return err
		}
		return log.Expire(x.Retention)
	})
}

// Forget removes what the logs know of an outbox that will not be delivered again.
func Forget(outbox string) error {
	return eachIndex(outbox, func(x *index, _ string) error {
		log := &Log{x.Log, string(x.Dir)}
		return x.eachPartition(log, func(a *appender, _ []extent) error { return a.forget(x.ID) })
	})
}

func eachIndex(outbox string, visit func(x *index, linesPath string) error) error {
	entries, err := os.ReadDir(outbox)
	if err != nil {
		return store.Named(outbox, err)
	}
	for _, entry := range entries {
		path, isIndex := strings.CutSuffix(filepath.Join(outbox, entry.Name()), indexSuffix)
		if !isIndex {
			continue
		}
		x, err := indexFormat.Read(path + indexSuffix)
		if err == nil {
			err = visit(x, path+linesSuffix)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// eachPartition visits the partitions that have lines, side by side. The last is visited on the caller's
// thread, where a tracer can follow and fail each system call.
func (x *index) eachPartition(log *Log, visit func(*appender, []extent) error) error {
	var group errgroup.Group
	group.SetLimit(mostFlushes)
	var last func() error
	for number, extents := range x.Partitions {
		if len(extents) == 0 {
			continue
		}
		if last != nil {
			group.Go(last)
		}
		last = func() error { return visit(newAppender(Partition{log, number}, x.Retention), extents) }
	}
	if last == nil {
		return nil
	}
	return cmp.Or(last(), group.Wait())
}

func (a *appender) deliver(id string, file *os.File, extents []extent) error {
	var size int64
	for _, e := range extents {
		size += e.Size
	}
	return a.exclusively(func(lock *os.File) error {
		arrived, err := a.arrived(id)
		if err != nil || arrived == size {
			return err
		}
		if err := a.announce(lock, intent{ID: id, Arrived: arrived, Size: size}); err != nil {
			return err
		}
		var lines []byte
		for _, e := range extents {
			skip := min(arrived, e.Size)
			arrived -= skip
			if skip == e.Size {
				continue
			}
			if lines, err = e.read(file, lines); err != nil {
				return err
			}
			if err := a.write(lines[skip:]); err != nil {
				return err
			}
		}
		return a.sync()
	})
}

func (e extent) read(file *os.File, buffer []byte) ([]byte, error) {
	if int64(cap(buffer)) < e.Size {
		buffer = make([]byte, e.Size+e.Size/4)
	}
	lines := buffer[:e.Size]
	_, err := file.ReadAt(lines, e.Offset)
	if errors.Is(err, io.EOF) || err == nil && xxhash.Sum64(lines) != e.Sum {
		err = sealed.ErrChecksum
	}
	return lines, store.Named(file.Name(), err)
}
