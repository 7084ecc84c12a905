package input

import (
	"io"
	"sync"
	"sync/atomic"

	"mrtools/internal/record"
	"mrtools/internal/source"
)

// smallRun is some small files that one goroutine reads into memory before their turn. Such a file takes longer to
// open than to work on, and only one thread at a time can be claiming a block.
type smallRun struct {
	files   []*smallFile
	next    *smallRun
	loading sync.Once
	room    *smallRoom
	unread  atomic.Int32 // how many files have bytes in room
}

type smallRoom = [record.BlockSize]byte

var smallRooms = sync.Pool{New: func() any { return new(smallRoom) }}

// smallFile reads one file's bytes in its run.
type smallFile struct {
	input *source.Input
	run   *smallRun
	taken bool
	rest  []byte // nil also if the file has to be opened as any other
}

// groupSmallFiles gives the small files among many inputs their runs.
func groupSmallFiles(entries []entry) {
	const runLength = 64
	if len(entries) < runLength {
		return
	}
	run, size := &smallRun{}, int64(0)
	for i := range entries {
		in := &entries[i]
		if !in.IsSmall() {
			continue
		}
		size += in.Info.Size()
		if len(run.files) == runLength || size >= record.BlockSize {
			run.next = &smallRun{}
			run, size = run.next, in.Info.Size()
		}
		in.small = &smallFile{input: &in.Input, run: run}
		run.files = append(run.files, in.small)
	}
}

func (s *smallRun) load() {
	s.loading.Do(func() {
		s.room, _ = smallRooms.Get().(*smallRoom)
		used := 0
		for _, f := range s.files {
			if f.rest = f.input.ReadSmall(s.room[used:]); f.rest != nil {
				used += len(f.rest)
				s.unread.Add(1)
			}
		}
	})
}

// take returns the file's stored bytes, or nil if it has to be opened. f may be nil.
func (f *smallFile) take(threads int) io.Reader {
	const mostRunsAhead = 4
	if f == nil || f.taken {
		return nil
	}
	f.taken = true
	if f == f.run.files[0] {
		for run, n := f.run.next, min(threads-1, mostRunsAhead); run != nil && n > 0; run, n = run.next, n-1 {
			go run.load()
		}
	}
	f.run.load()
	if f.rest == nil {
		return nil
	}
	return f
}

func (f *smallFile) Read(p []byte) (int, error) {
	n := copy(p, f.rest)
	if f.rest = f.rest[n:]; len(f.rest) > 0 {
		return n, nil
	}
	f.rest = nil // it would keep the room from the collector
	if n > 0 && f.run.unread.Add(-1) == 0 {
		smallRooms.Put(f.run.room)
		f.run.room = nil
	}
	return n, io.EOF
}
