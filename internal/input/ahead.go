package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"mrtools/internal/codec"
	"mrtools/internal/record"
)

// How many chunks a decompressor may be ahead of its reader, and of a file whose turn has not come.
const (
	chunksAhead = 4
	chunksEarly = 64
)

type chunk = [record.BlockSize]byte

var chunks = sync.Pool{New: func() any { return new(chunk) }}

// aheadReader receives chunks from a goroutine that does nothing but decompress, the slowest serial step.
type aheadReader struct {
	full        chan []byte
	live        bool // the input may pause, so a chunk cannot wait until it is full
	chunk, rest []byte
	err         error // valid once full is closed
}

func (s *source) decompressAhead(compression codec.Codec, compressed io.Reader) io.Reader {
	r := &aheadReader{full: make(chan []byte, s.chunksAhead), live: s.counted.end < 0}
	go func() {
		defer close(r.full)
		r.err = r.produce(compression, compressed, s.stop)
		switch _, isSystem := errors.AsType[*fs.PathError](r.err); {
		case errors.Is(r.err, io.ErrUnexpectedEOF):
			r.err = fmt.Errorf("the %s data is truncated", compression)
		case !errors.Is(r.err, io.EOF) && !isSystem:
			r.err = fmt.Errorf("damaged %s data: %w", compression, r.err)
		}
	}()
	return r
}

func (r *aheadReader) produce(compression codec.Codec, compressed io.Reader, stop <-chan struct{}) error {
	content, err := compression.Decompress(compressed)
	if err != nil {
		return err
	}
	defer content.Close()
	for err == nil {
		buffer, _ := chunks.Get().(*chunk)
		size := 0
		for more := true; more; more = !r.live && err == nil && size < len(buffer) {
			var n int
			n, err = content.Read(buffer[size:])
			size += n
		}
		select {
		case r.full <- buffer[:size]:
		case <-stop:
			return io.ErrClosedPipe
		}
	}
	return err
}

// Read returns all that is ready, and waits only if nothing is.
func (r *aheadReader) Read(p []byte) (total int, err error) {
	for total < len(p) && (total == 0 || len(r.rest) > 0 || len(r.full) > 0) {
		if r.chunk == nil {
			var open bool
			if r.chunk, open = <-r.full; !open {
				return total, r.err
			}
			r.rest = r.chunk
		}
		n := copy(p[total:], r.rest)
		if r.rest, total = r.rest[n:], total+n; len(r.rest) == 0 {
			chunks.Put((*chunk)(r.chunk[:record.BlockSize]))
			r.chunk = nil
		}
	}
	return total, nil
}

// openEarly starts to decompress the files whose turn is near. A failure is met again in that turn.
func (r *Reader) openEarly() {
	const mostFiles = 7
	for len(r.early) < min(r.FilesAhead, mostFiles, len(r.paths)) && r.rereadable {
		s, err := r.openSource(r.paths[len(r.early)])
		if err != nil {
			return
		}
		if s.chunksAhead = chunksEarly; s.decode() != nil {
			r.release(s)
			return
		}
		r.early = append(r.early, s)
	}
}
