package period

import (
	"bytes"

	"mrtools/internal/decimal"
	"mrtools/internal/memory"
)

const (
	sampleSize    = 2 * memory.KiB
	largestSample = memory.MiB // a stretch with no time in it that is longer than this is not looked past
)

// sample is some neighbouring records of a log.
type sample struct {
	start, end       int64 // the first record starts at start
	earliest, latest int64 // of their times, in seconds
	isDisordered     bool
}

// add notes the time of the sample's next record.
func (s *sample) add(seconds int64) {
	s.earliest, s.latest = min(s.earliest, seconds), max(s.latest, seconds)
	s.isDisordered = s.isDisordered || seconds < s.latest-disorder
}

// probe returns the first records from an offset on that have times.
func (l *log) probe(offset int64) (s sample, found bool) {
	for size := int64(sampleSize); size <= largestSample; size *= 4 {
		if s, found = l.sampleAt(offset, size); found || offset+size >= l.end {
			break
		}
	}
	return s, found
}

// sampleAt reads the records that start within so many bytes.
func (l *log) sampleAt(offset, size int64) (s sample, found bool) {
	before := min(1, offset-l.records) // that byte says whether a line starts at offset
	lines := make([]byte, before+min(size, l.end-offset))
	if _, err := l.Opened.ReadAt(lines, offset-before); err != nil {
		return s, false
	}
	lines = lines[:bytes.LastIndexByte(lines, '\n')+1]
	end := offset - before + int64(len(lines))
	if before > 0 {
		lines = lines[bytes.IndexByte(lines, '\n')+1:]
	}
	for line := range bytes.Lines(lines) {
		if l.startsRecord == nil || l.startsRecord(bytes.TrimRight(line, "\r\n")) {
			break
		}
		lines = lines[len(line):]
	}
	if len(lines) == 0 {
		return s, false
	}
	s, found = l.times(lines)
	s.start, s.end = end-int64(len(lines)), end
	return s, found
}

// times notes those of some lines of the log, or of its head if they are nil.
func (l *log) times(lines []byte) (s sample, found bool) {
	s.earliest, s.latest = always, -always
	err := l.piece(lines).eachTime(func(_ int64, t decimal.Number) {
		seconds, _ := t.Floor()
		s.add(seconds)
	})
	return s, err == nil && s.earliest <= s.latest
}

func (l *log) piece(lines []byte) *piece {
	p := newPiece(l.Query, l.Name, l.Info.ModTime(), l.head, lines)
	if lines == nil {
		p.lines, p.shape.Size, p.shape.Offset = l.head, int64(len(l.head)), 0
	}
	return p
}
