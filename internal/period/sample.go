package period

import (
	"bytes"
	"slices"

	"mrtools/internal/expr"
	"mrtools/internal/expr/spec"
	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/sealed"
)

const (
	sampleSize    = 4 * memory.KiB
	largestSample = memory.MiB // a stretch with no time in it that is longer than this is not looked past
)

// sample is some neighbouring records of a log.
type sample struct {
	start, end       int64 // the first record starts at start
	earliest, latest int64 // of their times, in seconds
	isDisordered     bool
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

// read returns a reader of some lines of the log, or of its head if they are nil, and where their fields are looked up.
// Bad records are passed over: the job reports those that it reads.
func (l *log) read(lines []byte) (in *input.Reader, fields *record.Origin, through record.Stage, err error) {
	shape := input.Shape{Name: sealed.Text(l.Name), Size: int64(len(lines)), Decoded: true, Changed: l.Info.ModTime(), Head: l.head, Offset: int64(len(l.head)) + 1}
	if lines == nil {
		lines, shape.Size, shape.Offset, shape.Open = l.head, int64(len(l.head)), 0, true
	}
	options := l.Query.Input
	options.Needs, options.Skips, options.To = input.ChosenFields, new(record.Skips), ""
	in = input.FromPieces(bytes.NewReader(lines), []input.Shape{shape}, options)
	if fields, err = in.First(); err == nil && l.Through != nil {
		through, fields = l.Through(fields)
	}
	return in, fields, through, err
}

// times reads some lines as the job would, and notes their times.
func (l *log) times(lines []byte) (s sample, found bool) {
	in, fields, through, err := l.read(lines)
	if err != nil {
		return s, false
	}
	defer in.Close() //nolint:errcheck // it fails only for mapped files
	zone, _ := l.Expressions.Location()
	program, err := expr.Compile(spec.Options{DefaultZone: zone}, fields)
	if err != nil {
		return s, false
	}
	handle, err := program.Seconds(l.Expressions.Period)
	if err != nil {
		return s, false
	}
	s.earliest, s.latest = always, -always
	evaluator := program.NewEvaluator()
	err = pipeline.Each(in, 1, func(block *record.Block) error {
		if through != nil {
			made := &record.Block{Origin: fields, Parent: block}
			if err := through(block, made); err != nil {
				return err
			}
			block, made.Data = made, slices.Grow(made.Data, memory.Padding)
		}
		var table record.Table
		table.Scan(block, program.Need())
		rows, err := table.AppendAccepted(nil)
		for len(rows) > 0 && err == nil {
			var kept []uint32
			kept, rows, err = evaluator.Run(&table, rows)
			s.note(evaluator.Numbers(handle), len(kept))
		}
		return err
	})
	return s, err == nil && s.earliest <= s.latest
}

func (s *sample) note(times *expr.Numbers, count int) {
	for i := range count {
		if seconds, ok := times.At(i).Floor(); ok && !times.IsEmpty(i) {
			s.earliest, s.latest = min(s.earliest, seconds), max(s.latest, seconds)
			s.isDisordered = s.isDisordered || seconds < s.latest-disorder
		}
	}
}
