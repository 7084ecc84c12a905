package input

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync/atomic"

	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/progress"
	"mrtools/internal/record"
	"mrtools/internal/source"
	"mrtools/internal/store"
)

const (
	overrun      = 2 * memory.KiB  // is read past a range's end in the hope of finding the end of its last line
	searchStep   = 64 * memory.KiB // is read at a time in the search for either end of a long line
	longestRange = 8 * record.BlockSize
)

// ranges hands out a plain file as byte ranges, which threads read for themselves.
// A line belongs to the range in which it starts.
type ranges struct {
	file             *source.File
	mapped           []byte // the whole file, or nil
	start, next, end int64
	firstLength      int // of the first line, as a guess at the others'. No range is shorter

	hasLongLines atomic.Bool // ranges then end with a line, so that the pipeline knows a long block before it is loaded
	probe        []byte      // for finding that end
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
	if len(f.origin.First) > longestRange && r.MapLimit == 0 {
		return
	}
	progress.Read(-len(f.pending))
	f.ranges = &ranges{file: f.stored, mapped: r.mapFile(f.stored), start: start, next: start, end: end, firstLength: min(len(f.origin.First), longestRange)}
	f.pending = nil
	f.stored.Detach()
}

func (r *ranges) claim(slot *pipeline.Slot) {
	slot.From, slot.To = r.next, min(r.next+int64(max(slot.Size(), r.firstLength)), r.end)
	if r.hasLongLines.Load() {
		slot.To = r.lineEnd(slot.To-1, slot.Origin.Format.Terminator)
	}
	r.next = slot.To
}

// lineEnd returns the offset that follows the first terminator from an offset on. If it finds none within the limit
// of a line, it returns the next offset, and leaves any fault to load.
func (r *ranges) lineEnd(offset int64, terminator byte) int64 {
	if r.probe == nil {
		r.probe = make([]byte, searchStep)
	}
	for at, size := offset, overrun; at < min(r.end, offset+record.MaxLine); at, size = at+int64(size), searchStep {
		n, _ := r.file.Handle.ReadAt(r.probe[:min(int64(size), r.end-at)], at)
		if length := bytes.IndexByte(r.probe[:n], terminator); length >= 0 {
			return at + int64(length) + 1
		}
	}
	return offset + 1
}

func (r *ranges) load(slot *pipeline.Slot) error {
	progress.Read(int(slot.To - slot.From))
	terminator := slot.Origin.Format.Terminator
	if err := r.passLongLine(slot); err != nil {
		return err
	}
	// The bytes before the range say whether a line starts with it, and how the one before that ends.
	from := max(slot.From-2, r.start)
	data, err := r.extend(slot, nil, from, slot.To+overrun+int64(min(r.firstLength, searchStep)))
	if err != nil {
		return err
	}
	r.file.Saw(data[slot.From-from:slot.To-from], slot.From)
	begin, last := 0, int(slot.To-from)-1
	if slot.From > r.start {
		before := int(slot.From - 1 - from)
		if begin = before + bytes.IndexByte(data[before:last], terminator) + 1; begin == before {
			slot.Data = data[:0]
			return nil
		}
		slot.FollowsBackslash = record.EndsInBackslash(data[:begin])
	}
	for searched := last; ; {
		length := bytes.IndexByte(data[searched:], terminator)
		if length >= 0 {
			searched += length
		} else {
			searched = len(data)
		}
		if searched > record.MaxLine {
			if lastLine := wholeLines(data[:last], terminator); tooLong(data[lastLine:searched]) {
				return slot.At(bytes.Count(data[begin:lastLine], []byte{terminator}), errLongLine)
			}
		}
		if searched >= pipeline.Long {
			r.hasLongLines.Store(true)
		}
		switch {
		case length >= 0:
			slot.Data, slot.Mapped = data[begin:searched+1], r.mapped != nil
			return nil
		case from+int64(len(data)) == r.end:
			slot.Buffer = append(append(enlarge(slot.Buffer[:0], len(data)), data[begin:]...), terminator)
			slot.Data = slot.Buffer
			return nil
		}
		if data, err = r.extend(slot, data, from, from+int64(len(data)+searchStep)); err != nil {
			return err
		}
	}
}

// passLongLine moves the start of a large range up to near its first line, through a buffer that stays in the cache.
func (r *ranges) passLongLine(slot *pipeline.Slot) error {
	for r.firstLength > searchStep && slot.From > r.start && slot.To-slot.From > searchStep {
		data, err := r.extend(slot, nil, slot.From-1, slot.From+searchStep)
		if err != nil || bytes.IndexByte(data, slot.Origin.Format.Terminator) >= 0 {
			return err
		}
		r.file.Saw(data[1:], slot.From)
		slot.From += searchStep
	}
	return nil
}

// extend returns the file's bytes between two offsets, of which data holds the first.
func (r *ranges) extend(slot *pipeline.Slot, data []byte, from, to int64) ([]byte, error) {
	to = min(to, r.end)
	if r.mapped != nil {
		return r.mapped[from:to], nil
	}
	size, usual := int(to-from), max(record.BlockSize, r.firstLength)+r.firstLength+2*searchStep
	if cap(slot.Buffer) <= size+memory.Padding { // what is not touched costs nothing
		slot.Buffer = enlarge(slot.Buffer[:len(data)], max(size, min(2*len(data), record.MaxLine+2*longestRange), usual))
	}
	slot.Buffer = slot.Buffer[:size]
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
