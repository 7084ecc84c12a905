package follow

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/transform"

	"mrtools/internal/codec"
	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/source"
	"mrtools/internal/store"
)

// errGrowing means that a compressed file is still being written. The rest of it is left for a later scan.
var errGrowing = errors.New("the file is still being written")

// decoded reads a file's text at offsets. Going back further than a mark's window decodes the file again
// from its start.
type decoded struct {
	name  string
	file  *os.File
	stamp Stamp

	text   *source.Text
	stream io.Reader // nil until it has been started
	head   []byte    // the first bytes, which every mark needs
	buffer []byte    // the bytes from start on that the stream has given
	start  int64
	err    error // what ended the stream
}

// decode gives the open file its content. Damage shows only when that is read.
func (f *file) decode() error {
	named := isNamedCompressed(f.path)
	if hasUnreadableEnding(f.path) {
		return hint.Errorf("unpack it", "%s: is compressed in a way that cannot be read", f.name)
	}
	f.ReaderAt, f.size, f.compressed = f.handle, f.stamp.Size, false
	if !named && f.size == 0 || f.raw && f.pattern == "" {
		return nil
	}
	d := &decoded{name: f.name, file: f.handle, stamp: f.stamp}
	d.restart()
	if named && f.size < codec.MagicSize && d.err == nil && d.text.Codec == codec.Plain {
		d.stream = strings.NewReader("")
		d.err = d.explain(&source.DamageError{Codec: codec.OfName(f.path), Err: io.ErrUnexpectedEOF})
	}
	if d.text != nil && !f.raw {
		_, isUTF16 := d.text.Reader.(*transform.Reader)
		f.marked = isUTF16 || d.text.Start > 0
	}
	_, damaged := errors.AsType[*source.DamageError](d.err)
	switch {
	case d.err != nil && !damaged:
		f.ReaderAt = nil
		return store.Named(f.name, d.err)
	case damaged || d.text.Codec != codec.Plain:
		f.compressed = true
	case d.text.Verbatim || f.raw:
		d.close()
		return nil
	}
	f.ReaderAt, f.size = d, unknownSize
	return nil
}

func (d *decoded) restart() {
	d.close()
	d.stream, d.buffer, d.start = strings.NewReader(""), d.buffer[:0], 0
	d.text, d.err = source.Decode(io.NewSectionReader(d.file, 0, d.stamp.Size), source.Decoding{Name: d.name, Terminator: '\n'})
	if d.err != nil {
		d.err = d.explain(d.err)
		return
	}
	// Offsets count a UTF-8 byte order mark, so that they stay the same when a plain file is compressed.
	d.stream = io.MultiReader(strings.NewReader(byteOrderMark[:d.text.Start]), d.text)
}

func (d *decoded) close() {
	if d.text != nil {
		d.text.Close()
	}
	d.text, d.stream = nil, nil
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
	d.err = err
	if err != nil && !errors.Is(err, io.EOF) {
		d.err = d.explain(err)
	}
}

// explain tells a file that was cut short from one whose compressor is still at work.
func (d *decoded) explain(err error) error {
	const longestPause = time.Second // between two writes of a compressor
	for errors.Is(err, io.ErrUnexpectedEOF) {
		if info, err := d.file.Stat(); err == nil && info.Size() != d.stamp.Size {
			return errGrowing
		}
		if d.stamp.age().Abs() > longestPause {
			break
		}
		time.Sleep(longestPause / 50)
	}
	return err
}
