package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"mrtools/internal/codec"
)

// DamageError is a fault in compressed data.
type DamageError struct {
	Codec codec.Codec
	Err   error // io.ErrUnexpectedEOF if the data only ends too soon
}

func (e *DamageError) Unwrap() error { return e.Err }

func (e *DamageError) Error() string {
	if errors.Is(e.Err, io.ErrUnexpectedEOF) {
		return fmt.Sprintf("the %s data is truncated", e.Codec)
	}
	return fmt.Sprintf("damaged %s data: %v", e.Codec, e.Err)
}

// refusal is of bytes that are not text.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// IsBadData reports whether err is a fault in the stored bytes, which reading them again would not mend.
func IsBadData(err error) bool {
	if damage, ok := errors.AsType[*DamageError](err); ok {
		return !damage.Codec.Delegated() // or else mrcat itself may have failed
	}
	return errors.As(err, new(refusal))
}

// storedReader marks its failures, so that a broken connection is not taken for damage.
type storedReader struct{ io.Reader }

type readFailure struct{ error }

func (f readFailure) Unwrap() error { return f.error }

func (r storedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = readFailure{err}
	}
	return n, err
}

func decompress(compression codec.Codec, compressed *peeked, d Decoding) (content io.Reader, stop func()) {
	compressed.rest = storedReader{compressed.rest}
	z := &decompressor{codec: compression, compressed: compressed, threads: d.Threads}
	if d.Ahead == 0 {
		return z, z.close
	}
	ctx, stop := context.WithCancel(context.Background())
	if mark := compression.Mark(compressed.head); mark != nil && d.Threads > 1 && !d.Live {
		return newMemberReader(ctx, compression, compressed, mark, d), stop
	}
	return readAhead(ctx, z, d.Ahead, d.Live), stop
}

// decompressor starts at the first Read.
type decompressor struct {
	codec      codec.Codec
	compressed io.Reader
	members    []byte // in place of compressed
	threads    int
	content    io.ReadCloser
	err        error
	reading    sync.Mutex // a decoder behind this one may still be reading it at the close
}

func (z *decompressor) Read(p []byte) (n int, err error) {
	z.reading.Lock()
	defer z.reading.Unlock()
	if z.content == nil && z.err == nil {
		if z.members != nil {
			z.content, z.err = z.codec.DecompressMembers(z.members)
		} else {
			z.content, z.err = z.codec.DecompressOn(z.threads, z.compressed)
		}
	}
	if z.err == nil {
		n, z.err = z.content.Read(p)
	}
	if z.err == nil || errors.Is(z.err, io.EOF) || errors.As(z.err, new(readFailure)) || errors.As(z.err, new(*fs.PathError)) {
		return n, z.err
	}
	return n, &DamageError{z.codec, z.err}
}

func (z *decompressor) close() {
	if !z.reading.TryLock() {
		return
	}
	defer z.reading.Unlock()
	z.err = fs.ErrClosed
	if z.content != nil {
		_ = z.content.Close()
	}
}

const chunkSize = 256 << 10

type chunk = [chunkSize]byte

var chunks = sync.Pool{New: func() any { return new(chunk) }}

// aheadReader receives chunks from a goroutine that does nothing but decompress, the slowest serial step.
type aheadReader struct {
	full        chan []byte
	live        bool // a chunk cannot wait until it is full
	chunk, rest []byte
	err         error // valid once full is closed
}

// readAhead decompresses up to depth chunks before they are asked for, until ctx ends.
func readAhead(ctx context.Context, z *decompressor, depth int, live bool) *aheadReader {
	r := &aheadReader{full: make(chan []byte, depth), live: live}
	go func() {
		defer close(r.full)
		defer z.close()
		r.err = r.produce(ctx, z)
	}()
	return r
}

func (r *aheadReader) produce(ctx context.Context, content io.Reader) (err error) {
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
		case <-ctx.Done():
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
		r.rest, total = r.rest[n:], total+n
		if len(r.rest) == 0 {
			chunks.Put((*chunk)(r.chunk[:chunkSize]))
			r.chunk = nil
		}
	}
	return total, nil
}
