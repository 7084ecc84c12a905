package mrtail

import (
	"mrtools/internal/batch"
	"mrtools/internal/period"
)

// periodSink passes on the records of --since and --until.
type periodSink struct {
	sink
	filter  *period.Filter
	current piece
}

func (s *periodSink) Begin(p piece) error {
	s.current = p
	return s.sink.Begin(p)
}

func (s *periodSink) Lines(lines []byte) error {
	kept, err := s.filter.Keep(string(s.current.Source), s.current.Modified, string(s.current.Header), lines)
	if err != nil {
		return err
	}
	return s.sink.Lines(kept)
}

// fixPeriod has a length of time count back from the first run that was given one. From each run's own start, it
// would leave out the lines that came while none was running.
func (r *runner) fixPeriod() {
	if filter := r.Read.Period; filter != nil {
		if filter.Resumes = !r.PeriodStart.IsZero(); !filter.Resumes {
			r.PeriodStart = batch.Now().UTC()
		}
		filter.Expressions.Period.Now = r.PeriodStart
	}
}
