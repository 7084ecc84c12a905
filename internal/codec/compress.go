// Package codec knows compressed data by its first bytes, and reads and writes it.
package codec

import (
	"bytes"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"mrtools/internal/delegate"
	"mrtools/internal/hint"
)

// Codec is a compression format. Data is compressed in independent members, which every reader
// joins, so that threads can share the work and many open files need no encoder each.
type Codec string

// The codecs, by the names that users give them.
const (
	Plain  Codec = ""
	Gzip   Codec = "gzip"
	Zstd   Codec = "zstd"
	Xz     Codec = "xz"
	Lz4    Codec = "lz4"
	Bzip2  Codec = "bzip2"  // only read
	Snappy Codec = "snappy" // likewise
)

// MemberSize is the content of one member. It is fixed, so that the bytes do not depend on -P.
const MemberSize = 1 << 20

// OfName returns the codec that a file name asks for.
func OfName(path string) Codec {
	for _, codec := range []Codec{Gzip, Zstd, Xz, Lz4, Bzip2} {
		if strings.HasSuffix(path, codec.Extension()) {
			return codec
		}
	}
	return Plain
}

// Extension returns the ending of the codec's file names.
func (c Codec) Extension() string {
	switch c {
	case Gzip:
		return ".gz"
	case Zstd:
		return ".zst"
	case Xz:
		return ".xz"
	case Lz4:
		return ".lz4"
	case Bzip2:
		return ".bz2"
	}
	return ""
}

// ForOutput is OfName for a file to be written. It refuses a name that promises a format which no tool writes.
func ForOutput(path string) (Codec, error) {
	for _, ending := range strings.Fields(".bz2 .br .lzma .lz .lzo .snappy .zip .7z .rar .tar .tgz .tar.gz .tar.zst .tar.xz " +
		".parquet .orc .avro .arrow .feather .xls .xlsx .ods .pdf .sqlite .sqlite3 .duckdb") {
		if strings.HasSuffix(strings.ToLower(path), ending) {
			return Plain, hint.Errorf("write text, under a name such as out.tsv; one that ends in .gz, .zst, .xz or .lz4 is compressed",
				"%s: cannot write a %s file", path, ending)
		}
	}
	return OfName(path), nil
}

var (
	gzipWriters  = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
	zstdEncoders = sync.Pool{New: func() any {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(MemberSize),
			zstd.WithLowerEncoderMem(true), zstd.WithZeroFrames(true)) // the options are valid
		return encoder
	}}
)

// AppendMember appends content to dst as one member, of gzip or zstd. It is safe for concurrent use.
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

// Delegated reports whether the codec needs mrcat, because its library would slow every tool's start.
func (c Codec) Delegated() bool { return c != Plain && c != Gzip && c != Zstd }

func (c Codec) pack(dst, content []byte) ([]byte, error) {
	if !c.Delegated() {
		return c.AppendMember(dst, content), nil
	}
	member, err := delegate.Compress(bytes.NewReader(content), string(c))
	if err != nil {
		return nil, err
	}
	defer member.Close()
	buffer := bytes.NewBuffer(dst)
	_, err = buffer.ReadFrom(member)
	return buffer.Bytes(), err
}

// Compress passes what write writes to w, compressing up to threads members at a time.
func (c Codec) Compress(w io.Writer, threads int, write func(io.Writer) error) error {
	switch c {
	case Plain:
		return write(w)
	case Bzip2:
		return hint.Errorf("write stdout, and pipe it to bzip2", "cannot write bzip2")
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
	err             error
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
	m.packing.Go(func() { m.packed, m.err = z.codec.pack(m.packed[:0], m.content) })
	z.queue, z.filling = append(z.queue, m), new(member)
}

// retire writes the oldest member, and makes its buffers the next to be filled.
func (z *compressor) retire() error {
	m := z.queue[0]
	m.packing.Wait()
	if m.err != nil {
		return m.err
	}
	m.content = m.content[:0]
	z.queue, z.filling = z.queue[1:], m
	_, err := z.out.Write(m.packed)
	return err
}
