package mrreduce

import (
	"bytes"
	"strconv"

	"mrtools/internal/decimal"
	"mrtools/internal/window"
)

// summary is what --describe knows of a column's values that are not empty.
type summary struct {
	count, distinct     uint64
	top                 []byte
	topCount            uint64
	firstText, lastText []byte

	notNumbers     bool
	sum            decimal.Number
	least, most    decimal.Number
	notTimes       bool
	oldest, newest timeValue
}

type timeValue struct {
	window.Time
	text []byte
}

// add takes each distinct value once, in byte order, with how often it occurred.
func (s *summary) add(value []byte, count uint64, times *window.Parser) {
	isFirst := s.count == 0
	s.count += count
	s.distinct++
	s.lastText = append(s.lastText[:0], value...)
	if isFirst {
		s.firstText = bytes.Clone(value)
	}
	if count > s.topCount {
		s.top, s.topCount = append(s.top[:0], value...), count
	}
	if s.notNumbers && s.notTimes {
		return
	}
	if n, err := decimal.Parse(value); err == nil {
		s.notTimes, s.sum = true, s.sum.Add(n.Mul(decimal.New(int64(count), 0)))
		if isFirst || n.Compare(s.least) < 0 {
			s.least = n
		}
		if isFirst || n.Compare(s.most) > 0 {
			s.most = n
		}
		return
	}
	t, err := times.ParseTime(value)
	s.notNumbers, s.notTimes = true, s.notTimes || err != nil
	if isFirst || s.oldest.Compare(t) > 0 {
		s.oldest = timeValue{t, append(s.oldest.text[:0], value...)}
	}
	if isFirst || s.newest.Compare(t) < 0 {
		s.newest = timeValue{t, append(s.newest.text[:0], value...)}
	}
}

func (s *summary) row(name string, records uint64) []string {
	kind := "text"
	least := string(s.firstText)
	most := string(s.lastText)
	mean := ""
	switch {
	case s.count == 0:
		kind = "empty"
	case !s.notNumbers:
		kind = "number"
		least = s.least.String()
		most = s.most.String()
		mean = s.sum.Div(int64(s.count)).String()
	case !s.notTimes:
		kind, least, most = "time", string(s.oldest.text), string(s.newest.text)
	}
	whole := func(n uint64) string { return strconv.FormatUint(n, 10) }
	return []string{name, kind, whole(s.count), whole(records - s.count), whole(s.distinct), least, most, mean, string(s.top)}
}
