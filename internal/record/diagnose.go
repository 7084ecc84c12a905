package record

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
)

const (
	csvRemedy   = "quotes mean nothing here; read CSV with mrmap --from csv, or pass quotes through with --raw"
	titleRemedy = "if this line is a title above the header, leave it out with --skip "
)

// Excerpt quotes the start of text for a message.
func Excerpt(text []byte) string {
	const most = 60
	if len(text) > most {
		return strconv.Quote(string(text[:most])) + "..."
	}
	return strconv.Quote(string(text))
}

// AtHeader places err on the header line.
func (o *Origin) AtHeader(err error) error {
	if o.Skipped == 0 || o.Maker != nil { // the names are the format's, and on no line
		return err
	}
	return &Error{File: o.Name, Line: o.Skipped, Err: err, InHead: true}
}

// FieldName returns how messages refer to a column.
func (o *Origin) FieldName(column int) string {
	if names := o.Names(); column < len(names) {
		return fmt.Sprintf("field %d (%s)", column+1, names[column])
	}
	return fmt.Sprintf("field %d", column+1)
}

// spelling returns how a command line can refer to a column.
func (o *Origin) spelling(column int) string {
	if names := o.Names(); column < len(names) && !isNumeric(names[column]) && !strings.ContainsAny(names[column], " ,;'\"()$&|<>*?#\\`") {
		return names[column]
	}
	return strconv.Itoa(column + 1)
}

// MissingField describes a line that has width fields where need are needed.
func (o *Origin) MissingField(line []byte, width, need int) error {
	remedy := "correct the line, or leave such lines out with --skip-bad"
	if width == 1 && o.Columns <= 1 {
		remedy = o.SeparatorRemedy(line)
		if remedy == "" || o.Header == nil && !bytes.ContainsAny(line, ",;\t") {
			remedy = strings.TrimPrefix(remedy+"; if this line is a title, leave it out with --skip 1", "; ")
		}
	} else if o.Header != nil && bytes.Equal(line, o.Header) {
		remedy = ""
	}
	return hint.Errorf(remedy, "%s is missing: the line has only %d: %s", o.FieldName(need-1), width, Excerpt(line))
}

// SeparatorRemedy guesses what separates the fields of a line that lacks the expected separator.
func (o *Origin) SeparatorRemedy(line []byte) string {
	expected := "TAB"
	if o.Format.Separator != '\t' {
		expected = strconv.Quote(string(o.Format.Separator))
	}
	has := func(c byte) int { return bytes.Count(line, []byte{c}) }
	switch {
	case has(0) > len(line)/3:
		return "the line is full of NUL bytes; if it is UTF-16 with no byte order mark, convert it with iconv"
	case has('\t') > 0 && o.Format.Separator != '\t':
		return "the line has TABs but no " + expected + "; leave out -t"
	case has(';') > 0:
		return "the line has semicolons but no " + expected + "; use -t';', or mrmap --from csv -t';'"
	case has(',') > 0:
		return "the line has commas but no " + expected + "; use -t, or mrmap --from csv"
	case has('|') > 0:
		return "the line has bars but no " + expected + "; use -t'|'"
	case has(' ') > 0 && !o.Format.Blanks:
		return "the line has spaces but no " + expected + "; use -w to split at blanks"
	}
	return ""
}

// BadValue describes a field that should be a number or a time. The cause reads on from the value.
func (o *Origin) BadValue(line []byte, column int, value []byte, cause error) error {
	remedy := "correct the line, or leave such lines out with --skip-bad"
	const digits = "0123456789"
	isNumeral := bytes.ContainsAny(value, digits) && len(bytes.Trim(value, digits+"+-., ")) == 0
	commas := bytes.Count(value, []byte(","))
	switch {
	case isNumeral && o.Columns != 1 && (commas > 1 || commas == 1 && bytes.IndexByte(value, ',') < bytes.IndexByte(value, '.')):
		remedy = "numbers cannot have commas between thousands; save the file without them"
	case isNumeral && commas == 1:
		remedy = "if that is a decimal comma, convert it with mrmap --decimal-comma " + o.spelling(column)
		if o.Columns == 1 {
			remedy += "; if it separates fields, use -t,"
		}
	case o.Columns == 1 && bytes.ContainsAny(value, ",;\t"):
		remedy = o.SeparatorRemedy(line)
	case o.Header == nil && bytes.Equal(line, o.First) && !errors.Is(cause, decimal.ErrRange):
		remedy = "if this line is a header, use -H"
	case !bytes.ContainsAny(line, digits) && bytes.Equal(line, o.First):
		remedy = fmt.Sprintf("if this line is the header, below a title, use --skip %d", o.Skipped)
	case o.Header != nil && bytes.Equal(line, o.Header):
		remedy = "the header is repeated here; give the files one by one, not joined by cat"
	case quotesMatter(o) && bytes.ContainsRune(value, '"'):
		remedy = csvRemedy
	}
	return hint.Errorf(remedy, "%s: %s %w", o.FieldName(column), Excerpt(value), cause)
}

func (o *Origin) explainName(name string, err error) error {
	switch {
	case err == nil:
		return nil
	case o.Header == nil:
		return hint.Errorf("fields have names only under -H; otherwise they count from 1", "bad field %q", name)
	case errors.Is(err, errManyNames):
		return o.AtHeader(hint.Errorf("choose one by its number", "%w %q", err, name))
	}
	remedy := "the header is " + Excerpt(o.Header)
	if line := o.lineNaming(name); line > 0 {
		remedy = fmt.Sprintf("if line %d is the header, leave out the title above it with --skip %d", line, line-1)
	} else if _, err := findName(o.Names(), `"`+name+`"`); err == nil {
		remedy = "the names are in quotes; read CSV with mrmap --from csv"
	} else if guess := o.SeparatorRemedy(o.Header); o.Columns == 1 && guess != "" {
		remedy = guess
	} else if o.Columns > 1 && len(o.Header) < 500 {
		remedy = "the columns are " + strings.Join(o.Names(), ", ")
	}
	return o.AtHeader(hint.Errorf(remedy, "%w %q", err, name))
}

// lineNaming returns the number of a line shortly below the header that has a field of this name, or 0.
func (o *Origin) lineNaming(name string) int64 {
	number := o.Skipped
	for line := range bytes.Lines(o.Below) {
		number++
		// The line is as it was stored, so it may be CSV.
		for field := range bytes.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune("\t,;\"", r) || r == rune(o.Format.Separator) }) {
			if similar(string(field), name) {
				return number
			}
		}
	}
	return 0
}

// CheckTitle refuses a header that names only its first column, above a line that fills several.
func (o *Origin) CheckTitle() error {
	filled := func(line []byte) (n int) {
		for _, field := range o.Format.Split(line) {
			if !IsBlank(field) {
				n++
			}
		}
		return n
	}
	if filled(o.Header) != 1 || IsBlank(o.Format.Split(o.Header)[0]) || filled(o.First) < 2 || o.Raw {
		return nil
	}
	if quotesMatter(o) && bytes.ContainsRune(o.First, '"') { // perhaps one quoted column
		return nil
	}
	return o.AtHeader(hint.Errorf(titleRemedy+strconv.FormatInt(o.Skipped, 10),
		"the header %s names one column, but the next line has %d", Excerpt(o.Header), len(o.Format.Split(o.First))))
}

// quotesMatter reports whether the input may be CSV, whose quoted separators would shift the fields.
func quotesMatter(o *Origin) bool {
	return (o.Format.Separator == ',' || o.Format.Separator == ';') && !o.Raw
}

// checkQuotes refuses a line in which CSV quotes hide a line end, or a separator in the needed fields.
func (o *Origin) checkQuotes(line []byte, need int) error {
	if !quotesMatter(o) {
		return nil
	}
	column, opened, atStart := 0, -1, true
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '"' && opened >= 0 && i+1 < len(line) && line[i+1] == '"':
			i++
		case c == '"' && opened >= 0:
			opened = -1
		case c == '"' && atStart:
			opened = column
		case c == o.Format.Separator && opened >= 0 && opened < need:
			return hint.Errorf(csvRemedy, "field %d has a separator inside quotes: %s", opened+1, Excerpt(line))
		case c == o.Format.Separator:
			column++
		}
		atStart = line[i] == o.Format.Separator
	}
	if opened >= 0 {
		return hint.Errorf(csvRemedy, "field %d opens a quote that the line does not close: %s", opened+1, Excerpt(line))
	}
	return nil
}
