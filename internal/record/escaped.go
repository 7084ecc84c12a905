package record

import (
	"bytes"

	"mrtools/internal/hint"
)

// EndsInBackslash reports whether the last of some whole lines does. That is how MySQL writes a line break in a value.
func EndsInBackslash(lines []byte) bool { return bytes.HasSuffix(lines, []byte("\\\n")) }

// isPieceOfEscaped reports whether a row of TSV that is too short ends in such a line break, or follows one.
func (t *Table) isPieceOfEscaped(row int) bool {
	origin := t.Block.Origin
	isStoredTSV := origin.Format == TSV && origin.Delimiter == 0 && origin.Convert == nil && !origin.IsProjected()
	if t.Width(row) >= origin.Width() || origin.Raw || !isStoredTSV {
		return false
	}
	endsInBackslash := func(row int) bool { return bytes.HasSuffix(t.Line(row), []byte{'\\'}) }
	if row == 0 {
		return endsInBackslash(row) || t.Block.FollowsBackslash
	}
	return endsInBackslash(row) || endsInBackslash(row-1)
}

func escapedBreakError(line []byte) error {
	return hint.Errorf(`pipe the input through sed -e :a -e '/\\$/{N;s/\\\n/␊/;ba' -e '}'; or if the backslash is text, add --pad`,
		"the line is a piece of a record with a backslash before a line break, as MySQL writes one: %s", Excerpt(line))
}
