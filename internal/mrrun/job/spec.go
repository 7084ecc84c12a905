// Package job describes what mrrun is to do, and decides which task runs where and when. It does no I/O.
package job

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"mrtools/internal/codec"
	"mrtools/internal/input"
	"mrtools/internal/record"
)

// Spec is what all tasks of a job have in common.
type Spec struct {
	ID string

	Map, Combine, Reduce, Each string // commands
	Aggregates                 string
	ListSeparator              string
	Top                        int

	Key, WithKey string // both "" unless there is a shuffle; WithKey only with a second input
	Sort         []string
	Hot          []string // keys, with their fields joined by TAB
	Parts        int      // 0 unless there is a shuffle

	Format            record.Format
	Header, MapHeader bool
	Skip              int
	SkipBad, Raw      bool

	Codec   codec.Codec // of the tasks' output
	Timeout time.Duration
}

// Shuffles reports whether map output is partitioned for reducers.
func (s *Spec) Shuffles() bool { return s.Parts > 0 }

// Headed reports whether the tasks' output starts with a header.
func (s *Spec) Headed() bool { return s.MapHeader || s.Header && s.Each == "" }

// Input returns how the input of a kind of task is read.
func (s *Spec) Input(kind Kind) input.Options {
	return input.Options{Format: s.Format, Header: s.Header || kind == With && s.MapHeader, Skip: s.Skip, Raw: s.Raw}
}

// Mapper returns the command that a kind of map task runs, if any.
func (s *Spec) Mapper(kind Kind) string {
	if kind == With {
		return ""
	}
	return s.Map
}

// MapsLineByLine reports whether the mapper is a bare mrmap that treats each line on its own.
func (s *Spec) MapsLineByLine() bool {
	const value = `([\w,.-]+|'[^']*')`
	bare := regexp.MustCompile(`^mrmap( +(--words|-w|-H|-[ft] ?` + value + `|--(words-of|where)[ =]` + value + `))+ *$`)
	return bare.MatchString(s.Map) && slices.Contains(strings.Fields(s.Map), "-H") == s.Header && !s.MapHeader
}

// HidesSplits reports whether nothing that the user runs or gets can tell how the input was cut.
func (s *Spec) HidesSplits() bool {
	return s.Shuffles() && s.Combine == "" && s.Hot == nil && (s.Map == "" || s.MapsLineByLine())
}
