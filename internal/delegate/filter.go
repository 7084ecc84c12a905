package delegate

import (
	"io"
	"os"
	"sync/atomic"

	"mrtools/internal/pipe"
)

// Characters returns that of each byte in the named encoding, in order, or "" unless each byte is one.
func Characters(encoding string) (string, error) {
	reply, err := ask(Request{Op: OpCharacters, Format: encoding}, nil)
	return reply.Characters, err
}

// Transcode converts text from the named encoding to UTF-8.
func Transcode(text io.Reader, encoding string) (io.ReadCloser, error) {
	return filter(Request{Op: OpTranscode, Format: encoding}, text)
}

// Decompress returns the content of compressed data. Damage is a *Fault; a failure of mrcat is not.
func Decompress(compressed io.Reader, codec string) (io.ReadCloser, error) {
	return DecompressOn(1, compressed, codec)
}

// DecompressOn is Decompress with so many threads.
func DecompressOn(threads int, compressed io.Reader, codec string) (io.ReadCloser, error) {
	return filter(Request{Op: OpDecompress, Format: codec, Threads: threads}, compressed)
}

// Compress returns content as one member of xz or lz4.
func Compress(content io.Reader, codec string) (io.ReadCloser, error) {
	return filter(Request{Op: OpCompress, Format: codec}, content)
}

// filter passes data through the server as it arrives. After Close, a last Read of it may still be under way.
func filter(request Request, data io.Reader) (io.ReadCloser, error) {
	far, near, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer far.Close() //nolint:errcheck // the server has its own
	pipe.Enlarge(near)
	converted, err := openStream(request, far)
	if err != nil {
		_ = near.Close()
		return nil, named("input", err)
	}
	f := &filtered{ReadCloser: converted}
	go f.feed(near, data)
	return f, nil
}

type filtered struct {
	io.ReadCloser
	failure atomic.Pointer[error] // of the data, which the server sees only as its end
}

func (f *filtered) feed(server *os.File, data io.Reader) {
	defer server.Close() //nolint:errcheck // a pipe loses nothing at its close
	buffer := make([]byte, 256<<10)
	for {
		n, err := data.Read(buffer)
		if _, refused := server.Write(buffer[:n]); refused != nil || err == io.EOF {
			return
		} else if err != nil {
			f.failure.Store(&err)
			return
		}
	}
}

func (f *filtered) Read(p []byte) (int, error) {
	n, err := f.ReadCloser.Read(p)
	if failure := f.failure.Load(); err != nil && failure != nil {
		err = *failure
	}
	return n, err
}
