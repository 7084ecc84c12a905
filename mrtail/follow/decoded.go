package follow

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mrtools/internal/codec"
	"mrtools/internal/record"
	"mrtools/internal/store"
)

// errGrowing means that a compressed file is still being written. The rest of it is left for a later scan.
var errGrowing = errors.New("the file is still being written")

// damagedError is a fault in compressed data.
type damagedError struct{ error }

// decoded reads compressed or UTF-16 content at offsets. Going back further than a mark's window
// decodes the file again from its start.
type decoded struct {
	file        *os.File
	stamp       Stamp
	compression codec.Codec
	utf16       bool

	stream       io.Reader
	decompressor io.Closer
	head         []byte // the first bytes, which every mark needs
	buffer       []byte // the bytes from start on that the stream has given
	start        int64
	err          error // what ended the stream
}

// decode puts decoders in front of the file, as its first bytes ask.
func (f *file) decode() error {
	magic := make([]byte, codec.MagicSize)
	sniff := func() error {
		n, err := f.ReadAt(magic, 0)
		if magic = magic[:n]; errors.Is(err, io.EOF) {
			return nil
		}
		return store.Named(f.name, err)
	}
	if err := sniff(); err != nil {
		return err
	}
	if compression := codec.Sniff(magic); compression != codec.Plain {
		f.ReaderAt, f.size, f.compressed = &decoded{file: f.handle, stamp: f.stamp, compression: compression}, unknownSize, true
		if err := sniff(); err != nil {
			return err
		}
	}
	if mark := string(magic[:min(2, len(magic))]); mark == "\xff\xfe" || mark == "\xfe\xff" {
		d := &decoded{file: f.handle, stamp: f.stamp, utf16: true}
		if outer, ok := f.ReaderAt.(*decoded); ok {
			d.compression = outer.compression
			outer.close()
		}
		f.ReaderAt, f.size = d, unknownSize
	}
	return nil
}

func (d *decoded) restart() {
	d.close()
	d.stream, d.buffer, d.start, d.err = io.NewSectionReader(d.file, 0, d.stamp.Size), d.buffer[:0], 0, nil
	if d.compression != codec.Plain {
		decompressor, err := d.compression.Decompress(d.stream)
		if err != nil {
			d.err = d.explain(err)
			return
		}
		d.stream, d.decompressor = decompressor, decompressor
	}
	if d.utf16 {
		d.stream = transform.NewReader(d.stream, unicode.BOMOverride(transform.Nop))
	}
}

func (d *decoded) close() {
	if d.decompressor != nil {
		_ = d.decompressor.Close()
	}
	d.stream, d.decompressor = nil, nil
}

// ReadAt implements io.ReaderAt.
func (d *decoded) ReadAt(p []byte, offset int64) (int, error) {
	end := offset + int64(len(p))
	if end <= int64(len(d.head)) {
		return copy(p, d.head[offset:]), nil
	}
	if offset < d.start {
		d.restart()
	}
	if reached, err := d.advance(offset); err != nil {
		return 0, err
	} else if reached < offset {
		return 0, io.EOF
	}
	d.forget(offset)
	for d.end() < end && d.err == nil {
		d.fill(int(end - d.end()))
	}
	if n := copy(p, d.buffer[offset-d.start:]); n < len(p) {
		return n, d.err
	}
	return len(p), nil
}

func (d *decoded) end() int64 { return d.start + int64(len(d.buffer)) }

// advance decodes up to an offset, and returns that or the content's end.
func (d *decoded) advance(offset int64) (int64, error) {
	if d.stream == nil {
		d.restart()
	}
	for d.end() < offset && d.err == nil {
		d.forget(d.end())
		d.fill(int(min(offset-d.end(), record.BlockSize)))
	}
	if d.end() < offset && !errors.Is(d.err, io.EOF) {
		return 0, d.err
	}
	return min(d.end(), offset), nil
}

// forget drops what a mark at the offset does not need.
func (d *decoded) forget(offset int64) {
	if drop := offset - markWindow - d.start; drop > 0 {
		d.buffer, d.start = append(d.buffer[:0], d.buffer[drop:]...), d.start+drop
	}
}

func (d *decoded) fill(most int) {
	held := len(d.buffer)
	d.buffer = slices.Grow(d.buffer, most)
	n, err := d.stream.Read(d.buffer[held : held+most])
	if d.buffer = d.buffer[:held+n]; d.start == 0 && len(d.head) < min(len(d.buffer), markWindow) {
		d.head = slices.Clone(d.buffer[:min(len(d.buffer), markWindow)])
	}
	if d.err = err; err != nil && !errors.Is(err, io.EOF) {
		d.err = d.explain(err)
	}
}

func (d *decoded) explain(err error) error {
	switch {
	case d.compression == codec.Plain:
		return err
	case !errors.Is(err, io.ErrUnexpectedEOF):
		return damagedError{fmt.Errorf("damaged %s data: %w", d.compression, err)}
	}
	const longestPause = time.Second // between two writes of a compressor
	for {
		if info, err := d.file.Stat(); err == nil && info.Size() != d.stamp.Size {
			return errGrowing
		}
		if time.Since(time.Unix(0, d.stamp.Modified)).Abs() > longestPause {
			return damagedError{fmt.Errorf("the %s data is truncated", d.compression)}
		}
		time.Sleep(longestPause / 50)
	}
}
