package record

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/schema"
)

// SkipBadRemedy is for a bad record whose cause is not known. It is a whole remedy, or the last clause of one.
// It is not shown for an input's first record, since all may then be as bad.
const SkipBadRemedy = "correct the line, or leave such lines out with --skip-bad"

// withoutSkipBad takes SkipBadRemedy off an error's remedy.
func withoutSkipBad(err error) error {
	remedy, found := strings.CutSuffix(hint.Of(err), SkipBadRemedy)
	if !found {
		return err
	}
	return hint.Replace(err, strings.TrimSuffix(remedy, "; else "))
}

// opensInput reports whether no record of the input comes before a line of the block.
func (b *Block) opensInput(line int) bool {
	return b.FirstLine+int64(line) <= b.Origin.FirstAt
}

const digits = "0123456789"

const longestExcerpt = 60

// Excerpt quotes the start of text for a message.
func Excerpt(text []byte) string {
	if len(text) > longestExcerpt {
		return strconv.Quote(string(text[:longestExcerpt])) + "..."
	}
	return strconv.Quote(string(text))
}

// Excerpt quotes the start of one of the input's lines, with the separators that it has in the file.
func (o *Origin) Excerpt(line []byte) string {
	return Excerpt(o.AsStored(line[:min(len(line), longestExcerpt+1)]))
}

// AsStored returns a copy of some fields, with the separators that they have in the file.
func (o *Origin) AsStored(fields []byte) []byte {
	return bytes.ReplaceAll(fields, []byte{o.Format.Separator}, []byte{o.StoredSeparator()})
}

// StoredSeparator returns what separates the fields in the file.
func (o *Origin) StoredSeparator() byte { return cmp.Or(o.Delimiter, o.Format.Separator) }

// AtHeader places err on the header line.
func (o *Origin) AtHeader(err error) error {
	if o.Skipped == 0 || o.HeaderLine == nil { // the names are the format's, and on no line
		return err
	}
	return &Error{File: o.Name, Line: o.Skipped, Err: err, InHead: true}
}

// namesAreGiven reports whether the header comes from --names, and from no line of the input.
func (o *Origin) namesAreGiven() bool { return o.HeaderLine != nil && o.Skipped == 0 }

// FieldName returns how messages refer to a column.
func (o *Origin) FieldName(column int) string {
	switch name := o.Column(column).Name; {
	case !o.IsNamed() || column >= o.Width():
		return fmt.Sprintf("field %d", column+1)
	case o.IsProjected():
		return "field " + name
	default:
		return fmt.Sprintf("field %d (%s)", column+1, name)
	}
}

// spelling returns how a command line can refer to a column.
func (o *Origin) spelling(column int) string {
	name := o.Column(column).Name
	if _, err := o.Find(name); o.IsKeyed() || err == nil && !schema.IsNumeric(name) {
		return hint.Quote(schema.Escape(name))
	}
	return strconv.Itoa(column + 1)
}

func (o *Origin) csvRemedy() string {
	return "quotes mean nothing here; if the input is CSV, read it with " + o.csvOptions() + "; if they are only text, give --raw"
}

// csvOptions are those that have quotes understood, and leave the output as it is.
func (o *Origin) csvOptions() string {
	options := "--from csv --to csv"
	if o.HeaderLine != nil && !o.namesAreGiven() {
		options = "--csv"
	}
	switch o.Format.Separator {
	case ',':
	case '\t':
		options += ` -t'\t'`
	default:
		options += " -t" + hint.Quote(string([]byte{o.Format.Separator}))
	}
	return options
}

// MissingField describes a line that has width fields where need are needed.
func (o *Origin) MissingField(line []byte, width, need int) error {
	remedy := "give short rows empty fields with --pad; else " + SkipBadRemedy
	switch {
	case width == 1 && o.Width() <= 1:
		remedy = o.SeparatorRemedy(line)
		if remedy == "" || o.HeaderLine == nil && !bytes.ContainsAny(line, ",;\t") {
			remedy = strings.TrimPrefix(remedy+"; if this line is a title, leave it out with --skip "+strconv.FormatInt(o.Skipped+1, 10), "; ")
		}
	case width == 1 && o.namesAreGiven() && bytes.Equal(line, o.First) && o.SeparatorRemedy(line) != "":
		remedy = o.SeparatorRemedy(line)
	case o.HeaderLine != nil && bytes.Equal(line, o.HeaderLine):
		remedy = ""
	}
	return hint.Errorf(cmp.Or(commentRemedy(line), remedy), "%s is missing: the line has only %d: %s", o.FieldName(need-1), width, o.Excerpt(line))
}

func commentRemedy(line []byte) string {
	for _, prefix := range []string{"##", "#", "//"} {
		if bytes.HasPrefix(line, []byte(prefix)) {
			return "if this line is a comment, leave such lines out with --comment '" + prefix + "'"
		}
	}
	return ""
}

// TooWide describes a line that has more fields than the header.
func (o *Origin) TooWide(line []byte, width int) error {
	remedy := SkipBadRemedy
	if o.Delimiter != 0 {
		remedy = "a value that holds the separator must be in quotes; else " + remedy
	}
	switch header := o.lineOfNames(width); {
	case commentRemedy(line) != "" && header == 0:
		remedy = commentRemedy(line)
	case o.Delimiter == 0 && !o.Format.Blanks && widthAsCSV(line, o.Format.Separator) == o.Width():
		remedy = o.csvRemedy()
	case header > 0:
		remedy = fmt.Sprintf("if line %d is the header, leave out what is above it with --skip %d", header, header-1)
	case o.Format.Blanks:
		remedy = fmt.Sprintf("if a value holds blanks or the first column has no name, give --skip %d in place of -H, and fields by their numbers", o.Skipped)
	case width == o.Width()+1 && o.startsWithRowsOf(width):
		remedy = fmt.Sprintf("if the first column has no name, as R writes tables, give it one with sed %s",
			hint.Quote(fmt.Sprintf("%ds/^/row%s/", o.Skipped, strings.ReplaceAll(string([]byte{o.StoredSeparator()}), "/", `\/`))))
	}
	return hint.Errorf(remedy, "the record has %d fields, but the header has %d: %s", width, o.Width(), o.Excerpt(line))
}

// startsWithRowsOf reports whether all of the records that were seen with the header have the given width.
func (o *Origin) startsWithRowsOf(width int) bool {
	wholeLines := o.Below[:bytes.LastIndexByte(o.Below, '\n')+1]
	for line := range bytes.Lines(wholeLines) {
		if line = bytes.TrimRight(line, "\r\n"); !IsBlank(line) && widthAsCSV(line, o.StoredSeparator()) != width {
			return false
		}
	}
	return o.Format.Count(o.First) == width
}

// widthAsCSV counts the fields of a line in which quotes hide separators. It is 0 if one is not closed.
func widthAsCSV(line []byte, separator byte) int {
	width, _ := (&Origin{Format: Format{Separator: separator}}).checkQuotes(line, 0)
	return width
}

// lineOfNames returns the number of the first line shortly below the header that is wider than it, if that has the
// given width and no number; else 0.
func (o *Origin) lineOfNames(width int) int64 {
	number, separator := o.Skipped, []byte{o.StoredSeparator()}
	for line := range bytes.Lines(o.Below) {
		number++
		fields := bytes.Split(bytes.TrimRight(line, "\r\n"), separator)
		headerIsTitle, hasNumber := o.Width() == 1, slices.ContainsFunc(fields, isNumber)
		mayHaveRowName := width <= o.Width()+1 && number == o.Skipped+1 // as the first row of R's tables has
		switch {
		case len(fields) <= o.Width() && (headerIsTitle || !hasNumber):
			continue
		case len(fields) == width && (headerIsTitle || !hasNumber && !mayHaveRowName):
			return number
		}
		break
	}
	return 0
}

func isNumber(field []byte) bool {
	_, err := decimal.Split(field)
	return err == nil
}

// SeparatorRemedy guesses what separates the fields of a line that lacks the expected separator.
func (o *Origin) SeparatorRemedy(line []byte) string {
	expected := "TAB"
	if separator := o.StoredSeparator(); separator != '\t' {
		expected = strconv.Quote(string([]byte{separator}))
	}
	asCSV := "--from csv"
	if o.HeaderLine != nil && !o.namesAreGiven() {
		asCSV = "--csv"
	}
	switch nuls, likely := bytes.Count(line, []byte{0}), LikelySeparator(line); {
	case nuls > 0 && nuls >= len(line)/3:
		return "the line is full of NUL bytes; if it is UTF-16 with no byte order mark, give --encoding utf-16le"
	case bytes.HasPrefix(line, []byte(`{"`)):
		return "if these are JSON Lines, read them with --from json"
	case likely == o.StoredSeparator(): // it is inside quotes
	case likely == '\t':
		return "the line has TABs but no " + expected + "; leave out -t"
	case likely == ';':
		return "the line has semicolons but no " + expected + "; use " + asCSV + " -t';'"
	case likely == ',' && o.StoredSeparator() != '\t':
		return "the line has commas but no " + expected + "; leave out -t, and use " + asCSV
	case likely == ',':
		return "the line has commas but no " + expected + "; use " + asCSV
	case likely == '|':
		return "the line has bars but no " + expected + "; use -t'|'"
	case bytes.ContainsRune(line, ' ') && !o.Format.Blanks && o.Delimiter == 0:
		return "the line has spaces but no " + expected + "; use -w to split at blanks"
	}
	return ""
}

// LikelySeparator returns the usual separator that a line has, or 0. Of several, it takes the one that values are
// least likely to hold.
func LikelySeparator(line []byte) byte {
	for _, c := range []byte("\t;,|") {
		if bytes.IndexByte(line, c) >= 0 {
			return c
		}
	}
	return 0
}

// EncodingRemedy is for text that is not UTF-8.
const EncodingRemedy = "the input is not UTF-8; name its encoding, as in --encoding windows-1252"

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
	if filled(o.HeaderLine) != 1 || IsBlank(o.Format.Split(o.HeaderLine)[0]) || filled(o.First) < 2 || o.Raw {
		return nil
	}
	if o.quotesMatter() && bytes.ContainsRune(o.First, '"') { // perhaps one quoted column
		return nil
	}
	return o.AtHeader(hint.Errorf("if this line is a title above the header, leave it out with --skip "+strconv.FormatInt(o.Skipped, 10),
		"the header %s names one column, but the next line has %d", o.Excerpt(o.HeaderLine), o.Format.Count(o.First)))
}
