package follow

import (
	"bytes"
	"errors"
	"io"
	"math"
	"os"

	"mrtools/internal/input"
	"mrtools/internal/period"
	"mrtools/internal/record"
	"mrtools/internal/source"
	"mrtools/internal/store"
)

// Start is where a first run begins in each file or partition.
type Start struct {
	Lines   int64 // how many records to pass over or, with FromEnd, to read
	FromEnd bool
}

// body returns a walk that starts at the first record, and gives the sink the header.
// It is not complete while the title or the header is still to be written.
func (t *tracked) body(c *content, final bool) (walk *lines, complete bool, err error) {
	r := t.reader
	walk = r.walk(c, c.floor, final)
	if c.segments {
		return walk, true, nil
	}
	if !r.Input.Raw {
		if err := walk.passHole(); err != nil {
			return walk, false, err
		}
	}
	title := int64(r.Input.Skip)
	if r.Input.Header {
		ahead := *walk
		in := input.FromStream(c.name, &ahead, r.Input)
		origin, err := in.First()
		if err = errors.Join(err, in.Close()); err != nil || origin.HeaderLine == nil {
			return &ahead, false, err
		}
		if err := t.offerHeader(origin); err != nil {
			return walk, false, err
		}
		title = origin.Skipped
	}
	walk.passed, err = walk.pass(title)
	return walk, walk.passed == title, err
}

func (t *tracked) offerHeader(origin *record.Origin) error {
	t.header = origin
	if t.reader.sink == nil {
		return nil
	}
	return t.reader.sink.Header(origin)
}

func (t *tracked) offerStoredHeader(name, header string) error {
	return t.offerHeader(record.Headed(name, t.reader.Input.Format, []byte(header)))
}

// firstLines has a buffer of its own, since the shared one holds the run that is about to be delivered.
func (r *Reader) firstLines(c *content, final bool, limit int) ([]byte, error) {
	walk := &lines{content: c, offset: c.floor, final: final, buffer: new([]byte)}
	cooked := !c.segments && !r.Input.Raw
	if cooked {
		if err := walk.passHole(); err != nil {
			return nil, err
		}
	}
	var head []byte
	for len(head) < max(limit, 1) {
		run, err := walk.next(int64(max(limit-len(head), 1)))
		if err != nil && (len(head) == 0 || !isFileFault(err)) {
			return nil, err
		} else if len(run) == 0 {
			break
		}
		head = append(head, run...)
	}
	if cooked {
		head = r.withoutCRs(head)
	}
	return head, nil
}

// linesBefore returns the number of lines before an offset at or after a cursor's, or -1 if that is too costly.
func linesBefore(c *content, cursor *Cursor, offset int64) (count int64, err error) {
	const longestCount = 64 << 20
	switch {
	case cursor.Lines > 0 && offset == cursor.Offset:
		return cursor.Lines, nil
	case c.floor > 0 || offset > longestCount:
		return -1, nil
	}
	buffer := make([]byte, min(offset, record.BlockSize))
	for at := int64(0); at < offset; at += int64(len(buffer)) {
		buffer = buffer[:min(int64(len(buffer)), offset-at)]
		if _, err := c.ReadAt(buffer, at); errors.Is(err, io.EOF) {
			return 0, c.changed()
		} else if err != nil {
			return 0, store.Named(c.name, err)
		}
		count += int64(bytes.Count(buffer, []byte{'\n'}))
	}
	return count, nil
}

// startIn returns the cursor with which a first run starts.
func (t *tracked) startIn(c *content, final bool) (cursor Cursor, err error) {
	offset := c.floor
	if start := t.reader.Start; !start.FromEnd {
		cursor.Pass = start.Lines
	} else if offset, cursor.Pass, err = t.lastLines(c, start.Lines, final); err != nil {
		return cursor, err
	}
	cursor.Mark, err = c.markAt(offset)
	return cursor, err
}

// lastLines finds the last n records: at an offset, after so many lines.
func (t *tracked) lastLines(c *content, n int64, final bool) (offset, pass int64, err error) {
	body, complete, err := t.body(c, final)
	if err != nil || !complete {
		return c.floor, 0, err
	}
	if c.size == unknownSize {
		count, err := body.pass(math.MaxInt64)
		return 0, max(0, count-n), err
	}
	if offset, err = store.LinesBack(c, body.offset, c.size, min(n, c.size)+1); errors.Is(err, io.EOF) {
		return 0, 0, c.changed()
	}
	if offset == body.offset {
		offset = c.floor
	}
	return offset, 0, store.Named(c.name, err)
}

// startInPeriod returns the cursor with which a first run starts under --since. It lies a little before the period:
// the lines themselves are tested by whoever gets them.
func (f *family) startInPeriod(sc *scan, target *file) (c Cursor, err error) {
	if sc.sections == nil {
		sc.sections = f.findSections(sc.all())
	}
	section, isWanted := sc.sections[target.path]
	if !isWanted && target != sc.survey.live {
		return passedOver(target)
	}
	if err := target.open(); err != nil {
		return c, err
	}
	offset := target.floor
	switch {
	case target.size == unknownSize:
	case !isWanted: // it may have grown since it was found to be old
		offset, err = store.LinesBack(target, target.floor, min(target.size, target.stamp.Size), 1)
	case section.From > 0 && os.SameFile(section.Info, target.info):
		offset = section.From
	}
	if errors.Is(err, io.EOF) {
		return c, target.changed()
	} else if err != nil {
		return c, store.Named(target.path, err)
	}
	c.Mark, err = target.markAt(offset)
	return c, err
}

// findSections returns those of some files that can hold records of the period, by their paths.
func (f *family) findSections(files []*file) map[string]input.Section {
	var inputs []source.Input
	for _, file := range files {
		inputs = append(inputs, source.Input{Name: file.path, Path: file.path, Info: file.info})
	}
	sections, err := period.Narrow(inputs, f.reader.Period.Query)
	if err != nil { // a file has gone or cannot be read, which is dealt with in its turn
		sections = nil
		for _, in := range inputs {
			sections = append(sections, input.Whole(in))
		}
	}
	period.Release(sections)
	byPath := map[string]input.Section{}
	for _, s := range sections {
		if isOnlyItsHead := s.To == 0 && s.Head != nil; !isOnlyItsHead {
			byPath[s.Path] = s
		}
	}
	return byPath
}
