package period

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"time"

	"mrtools/internal/expr"
	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/source"
	"mrtools/internal/store"
)

// log is an input whose start has been read.
type log struct {
	*Query
	source.Input
	head []byte // the start of its text, in whole lines

	canSkip bool // a record's time is in the record, and the job needs nothing of those outside the period
	isPlain bool // its text is its stored bytes
	canSeek bool // both, and a record can be found from any offset

	records, end int64 // the offsets between which a plain log has its records
	isCut        bool  // its last line is still being written, and lies beyond end
	startsRecord func(line []byte) bool
}

// open returns a log that can be neither skipped nor sought if it has faults. They come up again when it is read.
func (s *search) open(in source.Input) (*log, error) {
	l := &log{Query: &s.Query, Input: in}
	if in.Object == nil && in.Part == nil { // the others are checked as they are read from start to end
		var err error
		if l.Opened, err = source.OpenToRead(in.Path); err == nil {
			l.Info, err = l.Opened.Stat()
		}
		if err != nil {
			return nil, store.Named(in.Name, err)
		}
	}
	if l.readHead() != nil {
		return l, nil //nolint:nilerr // see above
	}
	l.canSkip = l.allowsSkipping()
	if l.isPlain = l.isPlain && l.Opened != nil && l.Info.Size() > 0; !l.isPlain {
		return l, nil
	}
	l.end = l.Info.Size()
	if l.Expressions.Period.Since != "" && time.Since(l.Info.ModTime()) < time.Minute {
		l.end = l.lastLineEnd()
		l.isCut = l.end < l.Info.Size()
	}
	if start, err := input.ReadStart(l.Name, io.NewSectionReader(l.Opened, 0, l.end), l.Query.Input); err == nil {
		l.records = start.Records
		l.canSeek = l.canSkip && start.LeftOpen == nil && start.Origin.Directive == nil
	}
	if l.Query.Input.StartsRecord != nil {
		l.startsRecord = l.Query.Input.StartsRecord()
	}
	return l, nil
}

func (l *log) readHead() error {
	stored, err := l.Open()
	if err != nil {
		return err
	}
	defer stored.Close()
	text := &source.Text{Reader: stored, Verbatim: true}
	if !l.Query.Input.Raw {
		if text, err = source.Decode(stored, l.Query.Input.Decoding(l.Name)); err != nil {
			return err
		}
		defer text.Close()
	}
	l.isPlain = text.Verbatim
	for lines := bufio.NewReader(io.LimitReader(text, record.MaxLine)); len(l.head) < input.HeadSize; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		l.head = append(l.head, line...)
	}
	return nil
}

// allowsSkipping compiles the job's expressions, as the job will.
func (l *log) allowsSkipping() bool {
	if l.Query.Input.Union { // the columns are those of all records
		return false
	}
	in, fields, _, err := l.piece(nil).open()
	if err != nil {
		return false
	}
	defer in.Close() //nolint:errcheck // it fails only for mapped files
	program, err := expr.Compile(l.Expressions, fields)
	return err == nil && program.PeriodCanSeek()
}

// lastLineEnd returns the offset after the last LF.
func (l *log) lastLineEnd() int64 {
	chunk := make([]byte, 4*memory.KiB)
	for end := l.Info.Size(); end > 0; end -= int64(len(chunk)) {
		chunk = chunk[:min(int64(len(chunk)), end)]
		if _, err := l.Opened.ReadAt(chunk, end-int64(len(chunk))); err != nil {
			return l.Info.Size() // the reading will meet the failure too
		} else if last := bytes.LastIndexByte(chunk, '\n'); last >= 0 {
			return end - int64(len(chunk)-last-1)
		}
	}
	return 0
}

// latest returns the latest time at the end of the log or, if that is out of reach, at its start.
func (l *log) latest() (seconds int64, isLast, found bool) {
	if l.canSeek {
		for back := int64(sampleSize); back < 2*largestSample; back *= 8 {
			if s, found := l.sampleAt(max(l.records, l.end-back), back); found {
				return s.latest, true, true
			}
		}
	}
	s, found := l.times(nil)
	return s.latest, false, found
}

// section returns the part of the log that lies between two times, and perhaps more.
func (l *log) section(early, late int64) input.Section {
	from, to := l.records, l.end
	if l.canSeek && to-from >= smallestSought {
		from, to = seeker{from, to, l.probe}.seek(early, late)
	}
	switch {
	case from > l.records || l.canSeek && from == to:
		return input.Section{Input: l.Input, From: from, To: to, Head: l.head}
	case l.isPlain && (to < l.end || l.isCut):
		return input.Section{Input: l.Input, To: to, AllLines: to == l.end}
	}
	return input.Whole(l.Input)
}
