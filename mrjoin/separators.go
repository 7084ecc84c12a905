package mrjoin

import (
	"bytes"
	"slices"
	"strings"

	"mrtools/internal/hint"
	"mrtools/internal/record"
)

// explainSeparators gives a failure to read the inputs' first lines its remedy, if their separators differ.
// Advice for one of them alone would spoil the other.
func (j *join) explainSeparators(err error) error {
	if err == nil {
		return nil
	}
	left, right := j.left.apparentSeparator(), j.right.apparentSeparator()
	if left == 0 || right == 0 || left == right {
		return err
	}
	return hint.With(err, "the inputs have different separators; give no -t, and in place of their names: --from tsv "+
		j.left.asTSV(left)+" "+j.right.asTSV(right))
}

// apparentSeparator returns the one that the input's first line seems to have, or 0.
func (s *side) apparentSeparator() byte {
	first := s.first
	if first == nil { // CSV has been refused for its separator, which -t, prevents
		withCommas := s.options
		withCommas.Separator = ","
		again := s.reopen(withCommas, "", 0)
		if again == nil {
			return 0
		}
		defer again.Close() //nolint:errcheck // only mapped files can fail here
		first = again.first
	}
	switch {
	case s.Reads().NamesFields || s.Format.Blanks:
		return 0
	case first.Width() > 1:
		return first.StoredSeparator()
	}
	return record.LikelySeparator([]byte(record.Value(string(firstLine(first)))))
}

func firstLine(o *record.Origin) []byte {
	if o.HeaderLine != nil {
		return o.HeaderLine
	}
	return o.First
}

// asTSV spells an operand that gives the input's fields with TABs between them.
func (s *side) asTSV(separator byte) string {
	if separator == '\t' {
		return hint.Quote(s.path)
	}
	return "<(mrmap --from csv -t" + hint.Quote(string([]byte{separator})) + " " + hint.Quote(s.path) + ")"
}

// checkKeyIsSplit refuses an input that is read as one column, if its header holds the name of the other's key among
// further ones. Its whole lines would be the keys, and none would match.
func (s *side) checkKeyIsSplit(other *side) error {
	if s.first.HeaderLine == nil || s.first.Width() != 1 || other.first.Width() <= 1 || !other.first.IsNamed() || len(other.keys) == 0 {
		return nil
	}
	header := []byte(record.Value(string(s.first.HeaderLine)))
	key := other.first.Column(other.keys[0]).Name
	names := bytes.Split(header, []byte{record.LikelySeparator(header)})
	isKey := func(name []byte) bool { return strings.EqualFold(string(bytes.Trim(name, ` "`)), key) }
	if len(names) == 1 || !slices.ContainsFunc(names, isKey) {
		return nil
	}
	return s.first.AtHeader(hint.Errorf(s.first.SeparatorRemedy(header), "the key %q is not set apart from the other fields: %s", key, record.Excerpt(header)))
}

// checkSeparated refuses two inputs that look like CSV but are read as one column each: whole lines would be the
// keys, and none would match. Lists of values that hold commas look alike on both sides.
func (j *join) checkSeparated() error {
	left, right := j.left.first, j.right.first
	readingIsChosen := j.SeparatorGiven || j.left.From+j.right.From != "" || j.Input.Format.Blanks || j.Input.Raw
	if left.Width() != 1 || right.Width() != 1 || readingIsChosen {
		return nil
	}
	marks := func(o *record.Origin) int {
		return bytes.Count(firstLine(o), []byte(",")) + bytes.Count(firstLine(o), []byte(";"))
	}
	named := func(o *record.Origin) bool { return strings.Contains(strings.ToLower(o.Name), ".csv") }
	neitherIsNamed := !named(left) && !named(right)
	alike := marks(left) == marks(right) && left.SameHeader(right) && (j.Input.Header || neitherIsNamed)
	marked := left
	if marks(left) == 0 {
		marked = right
	}
	onlyOneIsMarked := marks(left) == 0 || marks(right) == 0
	marksMayBeText := onlyOneIsMarked && !named(marked) && !j.Input.Header
	mayBeLists := j.filters && alike || marksMayBeText
	if marks(marked) == 0 || mayBeLists {
		return nil
	}
	return &record.Error{File: marked.Name, Line: max(marked.Skipped, 1), InHead: true, Err: hint.Errorf(
		marked.SeparatorRemedy(firstLine(marked))+`; or, to join on whole lines, -t'\t'`, "no TAB separates a key from other fields: %s", record.Excerpt(firstLine(marked)))}
}
