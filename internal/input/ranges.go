package input

import (
	"bytes"
	"errors"
	"io"
	"os"

	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/progress"
	"mrtools/internal/record"
	"mrtools/internal/source"
	"mrtools/internal/store"
)

// overrun is read past a range's end in the hope of finding the end of its last line.
const overrun = 2 * memory.KiB

// ranges hands out a plain file as byte ranges, which threads read for themselves.
// A line belongs to the range in which it starts.
type ranges struct {
	file             *source.File
	mapped           []byte // the whole file, or nil
	start, next, end int64
}

// chooseAccess changes a large plain file from a stream to ranges.
func (f *file) chooseAccess(r *Reader) {
	if f.stored == nil || !f.text.Verbatim {
		return
	}
	start, end := f.stored.Start+f.text.Start+f.textOffset(), f.stored.End
	if f.whole || end-start <= record.BlockSize {
		return
	}
	// A line that spans ranges is read twice, by its own range and by those that look for a start in it.
	if len(f.origin.First) > record.BlockSize/2 && r.MapLimit == 0 {
		return
	}
	progress.Read(-len(f.pending))
	f.ranges = &ranges{file: f.stored, mapped: r.mapFile(f.stored), start: start, next: start, end: end}
	f.pending = nil
	f.stored.Detach()
}

func (r *ranges) claim(slot *pipeline.Slot) {
	slot.From, slot.To = r.next, min(r.next+int64(slot.Size()), r.end)
	r.next = slot.To
}

func (r *ranges) load(slot *pipeline.Slot) error {
	progress.Read(int(slot.To - slot.From))
	terminator := slot.Origin.Format.Terminator
	// The byte before the range says whether a line starts with it.
	from := max(slot.From-1, r.start)
	data, err := r.extend(slot, nil, from, slot.To+overrun)
	if err != nil {
		return err
	}
	r.file.Saw(data[slot.From-from:slot.To-from], slot.From)
	begin, last := 0, int(slot.To-from)-1
	if slot.From > r.start {
		if begin = bytes.IndexByte(data[:last], terminator) + 1; begin == 0 {
			slot.Data = data[:0]
			return nil
		}
	}
	lastLine := wholeLines(data[:last], terminator)
	for searched := last; ; {
		length := bytes.IndexByte(data[searched:], terminator)
		if length >= 0 {
			searched += length
		} else {
			searched = len(data)
		}
		switch {
		case tooLong(data[lastLine:searched]):
			return slot.At(bytes.Count(data[begin:lastLine], []byte{terminator}), errLongLine)
		case length >= 0:
			slot.Data, slot.Mapped = data[begin:searched+1], r.mapped != nil
			return nil
		case from+int64(len(data)) == r.end:
			slot.Buffer = append(append(enlarge(slot.Buffer[:0], len(data)), data[begin:]...), terminator)
			slot.Data = slot.Buffer
			return nil
		}
		if data, err = r.extend(slot, data, from, from+int64(min(2*len(data), lastLine+record.MaxLine+2))); err != nil {
			return err
		}
	}
}

// extend returns the file's bytes between two offsets, of which data holds the first.
func (r *ranges) extend(slot *pipeline.Slot, data []byte, from, to int64) ([]byte, error) {
	to = min(to, r.end)
	if r.mapped != nil {
		return r.mapped[from:to], nil
	}
	slot.Buffer = enlarge(slot.Buffer[:len(data)], int(to-from))[:to-from]
	_, err := r.file.Handle.ReadAt(slot.Buffer[len(data):], from+int64(len(data)))
	if errors.Is(err, io.EOF) {
		err = memory.ErrShrank
	}
	return slot.Buffer, store.Named(slot.Origin.Name, err)
}

type mapping struct {
	file *source.File
	data []byte
}

// Mapped returns how many bytes of files have been mapped so far.
func (r *Reader) Mapped() (total int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range r.mappings {
		total += int64(len(m.data))
	}
	return total
}

// mapFile returns nil if the file is better copied.
func (r *Reader) mapFile(file *source.File) []byte {
	const maxMappings = 10000 // well below the system's limit
	size := file.End
	if r.parser != nil || r.Mapped()+size > r.MapLimit {
		return nil
	}
	// Under "1<>file" the output would overwrite lines that are yet to be written.
	if stdout, err := os.Stdout.Stat(); err == nil && os.SameFile(stdout, file.Info) {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed || len(r.mappings) >= maxMappings {
		return nil
	}
	data, err := memory.MapFile(file.Handle, int(size))
	if err != nil {
		return nil
	}
	r.mappings = append(r.mappings, mapping{file, data})
	return data
}
