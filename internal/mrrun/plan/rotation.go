package plan

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/codec"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/pipe"
	"mrtools/internal/source"
	"mrtools/internal/store"
	"mrtools/internal/temp"
)

// A log may be rotated between its listing and the last task that reads it. So it is held open, which outlasts renaming,
// compression and deletion. After copytruncate its bytes are elsewhere, and are found again by their mark.

const (
	markSize = 1 << 10
	mostHeld = 500 // leaves the tasks descriptors under the usual limit; further logs are found by their marks
)

// held has the logs that this process keeps open until it ends.
var held = struct {
	sync.Mutex
	files map[heldLog]*os.File
}{files: map[heldLog]*os.File{}}

type heldLog struct {
	inode, mark uint64
}

// markOf sums up the first and the last bytes of what was planned. It is never 0.
func markOf(file io.ReaderAt, size int64) (uint64, error) {
	ends := make([]byte, 2*min(size, markSize))
	first, last := ends[:len(ends)/2], ends[len(ends)/2:]
	_, err := file.ReadAt(first, 0)
	if err == nil {
		_, err = file.ReadAt(last, size-int64(len(last)))
	}
	return xxhash.Sum64(ends) | 1, err
}

func hasMark(file *os.File, piece job.Piece) bool {
	mark, err := markOf(file, piece.Stamp.Size)
	return err == nil && mark == piece.Mark
}

// hold makes an input that is a file a log.
func (e *entry) hold() error {
	if e.Path == "" || e.Part != nil || e.unwanted {
		return nil
	}
	file, err := os.Open(e.Path)
	if err != nil {
		return store.Named(e.Name, err)
	}
	if e.Mark, err = markOf(file, e.Stamp.Size); err != nil {
		return errors.Join(store.Named(e.Name, err), file.Close())
	}
	held.Lock()
	defer held.Unlock()
	if log := (heldLog{e.Stamp.Inode, e.Mark}); held.files[log] == nil && len(held.files) < mostHeld {
		held.files[log] = file
		return nil
	}
	return file.Close()
}

// openLog returns a file that starts with what was planned of a log, wherever that is now.
func openLog(piece job.Piece) (file *os.File, release func(), err error) {
	held.Lock()
	defer held.Unlock()
	log := heldLog{piece.Stamp.Inode, piece.Mark}
	if file = held.files[log]; file != nil && hasMark(file, piece) {
		return file, func() {}, nil
	}
	if file = openWithMark(piece.Path, piece); file != nil {
		return file, func() { _ = file.Close() }, nil
	}
	if file = findCopy(piece); file == nil {
		return nil, nil, store.Named(piece.Name, &job.Fault{Message: "the file was truncated or replaced while the job was running, and its directory has no copy"})
	}
	held.files[log] = file // the one that it replaces may still be being read
	return file, func() {}, nil
}

func openWithMark(path string, piece job.Piece) *os.File {
	file, err := os.Open(path)
	if err != nil {
		return nil
	} else if !hasMark(file, piece) {
		_ = file.Close() // it was only read
		return nil
	}
	return file
}

// findCopy looks at the files beside a log that were written or renamed since it was planned.
func findCopy(piece job.Piece) *os.File {
	dir := filepath.Dir(piece.Path)
	entries, _ := os.ReadDir(dir) // what cannot be listed has no copy
	var compressed []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !entry.Type().IsRegular() || Stamp(path).Changed < piece.Stamp.Changed {
			continue
		}
		if file := openWithMark(path, piece); file != nil {
			return file
		} else if codec.OfName(path) != codec.Plain {
			compressed = append(compressed, path)
		}
	}
	for _, path := range compressed {
		if file := unpackWithMark(path, piece); file != nil {
			return file
		}
	}
	return nil
}

func unpackWithMark(path string, piece job.Piece) *os.File {
	file, err := temp.File("")
	if err != nil {
		return nil
	}
	err = store.ReadFile(path, func(stored io.Reader) error {
		text, err := source.Decode(stored, source.Decoding{Name: path, Terminator: '\n'})
		if err != nil {
			return err
		}
		defer text.Close()
		return pipe.Copy(file, io.LimitReader(text, piece.Stamp.Size))
	})
	if err != nil || !hasMark(file, piece) {
		_ = file.Close() // it has no name
		return nil
	}
	return file
}

// readLog is ReadPiece for a log. One that is truncated meanwhile may have given other bytes, whatever use has made
// of them. That is no final fault: the next attempt reads the copy.
func readLog(piece job.Piece, use func(io.Reader) error) error {
	file, release, err := openLog(piece)
	if err != nil {
		return err
	}
	defer release()
	err = use(&pipe.Section{File: file, From: piece.From, To: piece.To})
	if !hasMark(file, piece) {
		return store.Named(piece.Name, &job.Fault{Message: "the file was truncated while it was read", Rotated: true})
	}
	return err
}
