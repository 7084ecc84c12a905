// Package codec knows compressed data by its first bytes, and reads and writes it.
package codec

import (
	"bytes"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Codec is a compression format. Data is compressed in independent members, which every reader
// joins, so that threads can share the work and many open files need no encoder each.
type Codec string

// The codecs, by the names that users give them.
const (
	Plain Codec = ""
	Gzip  Codec = "gzip"
	Zstd  Codec = "zstd"
)

// MemberSize is the content of one member. It is fixed, so that the bytes do not depend on -P.
const MemberSize = 1 << 20

// OfName returns the codec that a file name asks for.
func OfName(path string) Codec {
	for _, codec := range []Codec{Gzip, Zstd} {
		if strings.HasSuffix(path, codec.Extension()) {
			return codec
		}
	}
	return Plain
}

// Extension returns the ending of the codec's file names.
func (c Codec) Extension() string {
	return map[Codec]string{Gzip: ".gz", Zstd: ".zst"}[c]
}

var (
	gzipWriters  = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
	zstdEncoders = sync.Pool{New: func() any {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(MemberSize),
			zstd.WithLowerEncoderMem(true), zstd.WithZeroFrames(true)) // the options are valid
		return encoder
	}}
)

// AppendMember appends content to dst as one member. It is safe for concurrent use.
func (c Codec) AppendMember(dst, content []byte) []byte {
	switch c {
	case Gzip:
		writer, _ := gzipWriters.Get().(*gzip.Writer)
		defer gzipWriters.Put(writer)
		buffer := bytes.NewBuffer(dst)
		writer.Reset(buffer)
		_, _ = writer.Write(content) // a bytes.Buffer cannot fail
		_ = writer.Close()
		return buffer.Bytes()
	case Zstd:
		encoder, _ := zstdEncoders.Get().(*zstd.Encoder)
		defer zstdEncoders.Put(encoder)
		return encoder.EncodeAll(content, dst)
	default:
		return append(dst, content...)
	}
}

// Compress passes what write writes to w, compressing up to threads members at a time.
func (c Codec) Compress(w io.Writer, threads int, write func(io.Writer) error) error {
	if c == Plain {
		return write(w)
	}
	z := &compressor{codec: c, out: w, threads: threads, filling: new(member)}
	if err := write(z); err != nil {
		return err
	}
	if len(z.filling.content) > 0 || len(z.queue) == 0 { // an empty file is not valid gzip
		z.submit()
	}
	for len(z.queue) > 0 {
		if err := z.retire(); err != nil {
			return err
		}
	}
	return nil
}

type member struct {
	content, packed []byte
	packing         sync.WaitGroup
}

type compressor struct {
	codec   Codec
	out     io.Writer
	threads int
	filling *member
	queue   []*member
}

func (z *compressor) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := min(len(rest), MemberSize-len(z.filling.content))
		z.filling.content, rest = append(z.filling.content, rest[:n]...), rest[n:]
		if len(z.filling.content) < MemberSize {
			break
		}
		z.submit()
		if len(z.queue) > z.threads {
			if err := z.retire(); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

func (z *compressor) submit() {
	m := z.filling
	m.packing.Go(func() { m.packed = z.codec.AppendMember(m.packed[:0], m.content) })
	z.queue, z.filling = append(z.queue, m), new(member)
}

// retire writes the oldest member, and makes its buffers the next to be filled.
func (z *compressor) retire() error {
	m := z.queue[0]
	m.packing.Wait()
	m.content = m.content[:0]
	z.queue, z.filling = z.queue[1:], m
	_, err := z.out.Write(m.packed)
	return err
}
