package encode

import (
	"bytes"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"mrtools/internal/vector"
)

// Survey finds the types that a Writer would, for lines that go to several files of one schema.
type Survey struct {
	declared []Column
	workers  sync.Pool

	mu         sync.Mutex
	candidates []candidates
	hasValue   []bool
}

// NewSurvey returns a survey of no lines.
func NewSurvey(columns []Column) *Survey {
	s := &Survey{declared: columns, hasValue: make([]bool, len(columns))}
	for _, c := range columns {
		s.candidates = append(s.candidates, newCandidates(c))
	}
	s.workers.New = func() any { return &worker{columns: make([]vector.Texts, len(columns))} }
	return s
}

// Add takes whole lines, which padding follows. It is safe for concurrent use.
func (s *Survey) Add(lines []byte) {
	w, _ := s.workers.Get().(*worker)
	defer s.workers.Put(w)
	rows := bytes.Count(lines, []byte{'\n'})
	if w.transpose(lines, &group{rows: rows}) != nil { // the writer reports it
		return
	}
	for i := range w.columns {
		if fields := &w.columns[i]; len(fields.Data) > rows && !s.declared[i].IsChosen {
			s.mu.Lock()
			known := s.candidates[i]
			s.mu.Unlock()
			left := known.sift(fields, &w.encoder.values)
			s.mu.Lock()
			s.candidates[i], s.hasValue[i] = s.candidates[i].merge(left), true
			s.mu.Unlock()
		}
	}
}

// sift returns all of the candidates that some values fit, since these cannot be tried again.
func (c candidates) sift(fields *vector.Texts, scratch *values) candidates {
	c = c.countDigits(fields).noteSpellings(fields)
	const doubleDigits = 15
	areShortDecimals := slices.ContainsFunc(c.types, func(t Type) bool { return t.isOpen }) && c.whole+c.decimals <= doubleDigits
	c.types = slices.DeleteFunc(slices.Clone(c.types), func(t Type) bool {
		holdsShortDecimals := t.class == text || t.physical() == format.Double
		surelyFit := t.isOpen || t.class == blob || areShortDecimals && holdsShortDecimals
		return !surelyFit && scratch.parse(fields, t, false) >= 0
	})
	return c
}

// Types returns each column's, once all lines have been added.
func (s *Survey) Types() (types []Type) {
	for i, c := range s.candidates {
		if !s.hasValue[i] && s.declared[i].Type.class == none {
			c = onlyText()
		}
		types = append(types, c.best())
	}
	return types
}
