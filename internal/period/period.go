// Package period finds the parts of logs that --since and --until can want, so that the rest need not be read.
//
// The tests of package expr decide which records are in the period. This package only leaves out what would fail them,
// if each log is in order to within five minutes. It looks at that order wherever it probes a file, and leaves out nothing of one
// that breaks it.
package period

import (
	"math"
	"slices"
	"time"

	"mrtools/internal/batch"
	"mrtools/internal/expr/spec"
	"mrtools/internal/input"
	"mrtools/internal/record"
	"mrtools/internal/source"
)

// Lengths of time, in seconds.
const (
	disorder = 5 * 60 // by which a record may be earlier than one before it
	// Two zones are at most this far apart, so a time that is read in the wrong one is no further from its file's clock.
	zoneSpread = 26 * 60 * 60
	always     = math.MaxInt64 / 4
)

// Query is the period, and how the records are read.
type Query struct {
	Input       input.Options
	Expressions spec.Options

	Rewrites bool // a stage changes the records before the expressions see them

	// Through, if not nil, returns a stage that makes fields of the input's whole lines, and describes what it makes.
	Through func(first *record.Origin) (record.Stage, *record.Origin) `json:"-"`
}

// search narrows the inputs of one job.
type search struct {
	Query
	// A record before early has none of the period before it, and one from late on has none after it.
	early, late int64
	// ahead is by how much a record's time may be later than the last change of its file.
	ahead     int64
	aheadSeen bool // the inputs have shown how their times relate to those of their files
	held      int  // files that are kept open
}

// Narrow returns the sections of the inputs that can hold records of the period, in the inputs' order. Their files are
// open, so that a rotation changes nothing, until Release.
func Narrow(inputs []source.Input, q Query) (sections []input.Section, err error) {
	since, until, err := q.Expressions.Bounds()
	if err != nil {
		return nil, err
	}
	s := &search{Query: q, early: -always, late: always, ahead: always}
	if q.Through != nil {
		s.Input.Format, s.Input.Header = record.TSV, false
	}
	if since != nil {
		s.early = since.Seconds - disorder
	}
	if until != nil {
		s.late = until.Seconds + 1 + disorder
	}
	var files []*input.Section
	for _, in := range inputs {
		sections = append(sections, input.Whole(in))
	}
	for i := range sections {
		if _, isFile := sections[i].Size(); isFile && sections[i].Path != source.Stdin && !q.Input.Reads().Binary {
			files = append(files, &sections[i])
		}
	}
	// The newest files tell whether the times of the others' last changes can be trusted.
	slices.SortStableFunc(files, func(a, b *input.Section) int { return b.Info.ModTime().Compare(a.Info.ModTime()) })
	for _, file := range files {
		if err := s.narrow(file, file == &sections[0]); err != nil {
			Release(sections)
			return nil, err
		}
	}
	return slices.DeleteFunc(sections, func(s input.Section) bool { return s.To == 0 && s.Head == nil }), nil
}

// Release closes the files of sections.
func Release(sections []input.Section) {
	for _, s := range sections {
		_ = s.Opened.Close() // it was only read, and may be nil
	}
}

// narrow leaves a section that is wanted not at all with no bytes. The first input keeps its Head even then, since
// it names the columns.
func (s *search) narrow(section *input.Section, isFirst bool) error {
	namesColumns := isFirst && (s.Input.Header || s.Input.Reads().Keyed)
	if s.isOld(section.Input) && !namesColumns {
		section.To = 0
		return nil
	}
	l, err := s.open(section.Input)
	if err != nil {
		return err
	}
	if !s.isOld(l.Input) {
		s.learnFrom(l)
	}
	switch {
	case l.canSeek && !s.isOld(l.Input):
		*section = l.section(s.early, s.late)
	case l.canSkip && s.isOld(l.Input):
		*section = input.Section{Input: l.Input, Head: l.head}
	default:
		*section = l.section(-always, always)
	}
	if section.From == section.To && !namesColumns {
		section.To, section.Head = 0, nil
	}
	const mostHeld = 200 // leaves descriptors for the job itself
	if section.From == section.To || s.held == mostHeld {
		s.letGo(section)
	} else {
		s.held++
	}
	return nil
}

// letGo closes a section's file. It is opened by its name again if it is to be read, and so must be read whole.
func (s *search) letGo(section *input.Section) {
	_ = section.Opened.Close() // it was only read, and may be nil
	section.Opened = nil
	if section.From < section.To {
		*section = input.Whole(section.Input)
	}
}

// isOld reports whether a file was last changed before the period began.
func (s *search) isOld(in source.Input) bool {
	const year1981 = 347155200 // archives and images give their files times before that
	changed := in.Info.ModTime().Unix()
	return changed > year1981 && changed+s.ahead < s.early && s.early < batch.Now().Unix()
}

// learnFrom compares the latest time that can be seen in a log with the last change of its file.
func (s *search) learnFrom(l *log) {
	latest, isLast, found := l.latest()
	lead := latest - l.Info.ModTime().Add(time.Second).Unix()
	switch {
	case !found || !l.canSkip || s.aheadSeen && s.ahead == always:
		return
	case lead > disorder:
		s.ahead = always
	case isLast:
		s.ahead = 0
	default:
		s.ahead = min(s.ahead, zoneSpread)
	}
	s.aheadSeen = true
}
