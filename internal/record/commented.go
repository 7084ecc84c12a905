package record

import (
	"bytes"
	"fmt"
	"slices"

	"mrtools/internal/hint"
)

// CheckMarkedHeader refuses a header whose first word only marks it as one, and so would shift every name.
func (o *Origin) CheckMarkedHeader() error {
	if !bytes.HasPrefix(o.HeaderLine, []byte("#")) || o.Raw || o.First == nil {
		return nil
	}
	mark := o.Format.Split(o.HeaderLine)[0]
	isMark := len(bytes.Trim(mark, "# ")) == 0 || bytes.HasSuffix(mark, []byte(":"))
	isW3C := LastDirective(o.HeaderLine) != nil || bytes.HasPrefix(o.First, []byte("#")) && LastDirective(o.Below) != nil
	switch {
	case isW3C && (isMark || len(mark) == len(o.HeaderLine)):
		return o.AtHeader(hint.Errorf("read a log that has a "+FieldsDirective+" line with --from w3c", "%s is no header", o.Excerpt(o.HeaderLine)))
	case isMark && o.Format.Blanks && o.Format.Count(o.First) < o.Format.Count(o.HeaderLine):
		return o.AtHeader(hint.Errorf(fmt.Sprintf("take it off, with sed '%ds/^ *[^[:blank:]]*//'; or if it names a column, add --raw", o.Skipped),
			"the header has more fields than the next line, so its %q would shift every name", mark))
	}
	return nil
}

// CheckCommentedHeader refuses a header just after it was set, if the last comment above it may be the real one.
// The first record would then be lost.
func (o *Origin) CheckCommentedHeader(comment []byte, prefix string, commentLine int64) error {
	text := bytes.TrimPrefix(comment, []byte(prefix))
	if o.Delimiter != 0 { // the header has been converted from CSV
		text = bytes.ReplaceAll(text, []byte{o.Delimiter}, []byte{o.Format.Separator})
	}
	names, header := o.Format.Split(bytes.TrimLeft(text, " ")), o.Format.Split(o.HeaderLine)
	if len(names) != len(header) || len(names) < 2 || slices.ContainsFunc(names, IsBlank) || slices.EqualFunc(names, header, bytes.Equal) {
		return nil
	}
	// A remark may have as many words or commas by chance, but it has no TABs, and it starts with a space.
	isProse := !bytes.Contains(comment, []byte{'\t'}) && bytes.HasPrefix(text, []byte(" "))
	if slices.ContainsFunc(names, isNumber) || isProse && !slices.ContainsFunc(header, isNumber) {
		return nil
	}
	remedy := fmt.Sprintf("if it is, give --skip %d in place of --comment; if it is not, add --skip %d", commentLine-1, commentLine)
	return &Error{File: o.Name, Line: commentLine, InHead: true,
		Err: hint.Errorf(remedy, "this comment may be the header, and the line after it a record: %s", o.Excerpt(comment))}
}
