package mrjoin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"mrtools/internal/format"
	"mrtools/internal/hint"
	"mrtools/internal/record"
)

// checkSeparated refuses two inputs that look like CSV but are read as one column each: whole lines would be the
// keys, and none would match. Lists of values that hold commas look alike on both sides.
func (j *join) checkSeparated() error {
	left, right := j.left.first, j.right.first
	if left.Columns != 1 || right.Columns != 1 || j.SeparatorGiven || j.left.From+j.right.From != "" || j.Input.Format.Blanks || j.Input.Raw {
		return nil
	}
	lineOf := func(o *record.Origin) []byte {
		if o.Header != nil {
			return o.Header
		}
		return o.First
	}
	marks := func(o *record.Origin) int {
		return bytes.Count(lineOf(o), []byte(",")) + bytes.Count(lineOf(o), []byte(";"))
	}
	named := func(o *record.Origin) bool { return strings.Contains(strings.ToLower(o.Name), ".csv") }
	alike := marks(left) == marks(right) && left.SameHeader(right) && (j.Input.Header || !named(left) && !named(right))
	marked := left
	if marks(left) == 0 {
		marked = right
	}
	if marks(marked) == 0 || j.filters && alike || marks(left)*marks(right) == 0 && !named(marked) && !j.Input.Header {
		return nil
	}
	return &record.Error{File: marked.Name, Line: max(marked.Skipped, 1), InHead: true, Err: hint.Errorf(
		marked.SeparatorRemedy(lineOf(marked))+`; or, to join on whole lines, -t'\t'`, "no TAB separates a key from other fields: %s", record.Excerpt(lineOf(marked)))}
}

// fill returns what stands in for a side's other fields.
func (j *join) fill(s *side) (fill []byte) {
	quoted, _ := json.Marshal(j.Fill) // a string cannot fail
	for _, column := range s.others {
		fill = append(fill, j.Input.Format.Separator)
		if s.first.Kind(column) == record.JSON && j.Fill != "" && !json.Valid([]byte(j.Fill)) {
			fill = append(fill, quoted...)
		} else {
			fill = append(fill, j.Fill...)
		}
	}
	return fill
}

// columns returns the names and kinds of the output's fields. There are no names unless every side has them.
func (j *join) columns() (names []string, kinds []record.Kind) {
	if j.filters {
		return j.left.first.Names(), j.left.first.Kinds
	}
	keyed := j.left
	if keyed.width == 0 {
		keyed = j.right
	}
	named := true
	for _, part := range []struct {
		*side
		chosen []int
	}{{keyed, keyed.keys}, {j.left, j.left.others}, {j.right, j.right.others}} {
		all := part.first.Names()
		for _, column := range part.chosen {
			kinds = append(kinds, part.first.Kind(column))
			if named = named && all != nil; named {
				names = append(names, all[column])
			}
		}
	}
	if !named {
		return nil, kinds
	}
	return distinct(names), kinds
}

// distinct gives each repeated name the next suffix that is free.
func distinct(names []string) []string {
	taken, suffixes := map[string]bool{}, map[string]int{}
	for _, name := range names {
		taken[name] = true
	}
	names = slices.Clone(names)
	for i, name := range names {
		if suffixes[name] == 0 {
			suffixes[name] = 1
			continue
		}
		for taken[names[i]] {
			suffixes[name]++
			names[i] = fmt.Sprintf("%s_%d", name, suffixes[name])
		}
		taken[names[i]] = true
	}
	return names
}

func (j *join) writeHeader(out io.Writer) error {
	names, kinds := j.columns()
	format.Describe(out, names, kinds, false)
	if !j.Input.Header || names == nil {
		return nil
	}
	header := []byte(strings.Join(names, string([]byte{j.Input.Format.Separator})))
	if j.filters {
		header = j.left.first.Header // with its blanks, under -w
	}
	_, err := out.Write(append(slices.Clip(header), '\n'))
	return err
}
