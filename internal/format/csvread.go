package format

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"sync"

	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// csvReader is the Reader and the Syntax of CSV.
type csvReader struct {
	given      string // -t
	marksEmpty bool
	scanners   sync.Pool
}

func newCSVReader(o Options) (Reader, error) {
	return &csvReader{given: o.Separator, marksEmpty: o.Copies && o.To == o.From, scanners: sync.Pool{New: func() any { return new(csvScanner) }}}, nil
}

func csvSeparator(given string) byte { return (given + ",")[0] }

func (r *csvReader) Settle(*record.Origin) error { return nil }

func (r *csvReader) NewStage() record.Stage {
	c := new(csvConverter)
	return func(in, out *record.Block) error {
		if escaped := record.EscapePictures(in.Data); len(escaped) > len(in.Data) {
			in.Data = slices.Grow(escaped, 2*memory.Padding)
		}
		// Whoever picks fields from the rows also checks their widths.
		if origin := in.Origin; !origin.Use.All && !origin.Spaced && record.IsPlainCSV(in.Data, origin.Delimiter) {
			record.Replace(in.Data, origin.Delimiter, '\t')
			return record.ErrUnchanged
		}
		if r.marksEmpty {
			c.markQuotedEmpty(in.Data, in.Origin)
		}
		if !in.Origin.Spaced && c.convertRegular(in, out) {
			return nil
		}
		return c.convert(in, out)
	}
}

// Start follows a first line such as sep=; which spreadsheets read as the name of the separator.
func (r *csvReader) Start(origin *record.Origin, firstLine []byte) (consumed bool) {
	origin.Delimiter, origin.MarksEmpty = csvSeparator(r.given), r.marksEmpty
	named, found := bytes.CutPrefix(bytes.Trim(firstLine, `"`), []byte("sep="))
	if !found || len(named) != 1 || r.given != "" && named[0] != origin.Delimiter {
		return false
	}
	origin.Delimiter = named[0]
	return true
}

func (r *csvReader) WholeRecords(origin *record.Origin, lines []byte, open Open) (size int, left Open) {
	const inQuotes Open = 1
	if size = r.wholeRecords(origin, lines, open != 0); size < len(lines) || len(lines) == 0 && open != 0 {
		return size, inQuotes
	}
	return size, 0
}

func (r *csvReader) wholeRecords(origin *record.Origin, lines []byte, continued bool) int {
	if !continued && (bytes.IndexByte(lines, '"') < 0 || record.IsRegularCSV(lines, origin.Delimiter)) {
		return len(lines)
	}
	scanner, _ := r.scanners.Get().(*csvScanner)
	defer r.scanners.Put(scanner)
	scanner.separator = origin.Delimiter
	return scanner.wholeRecords(lines, continued)
}

func (r *csvReader) Unclosed() error { return errOpenQuote }

func (r *csvReader) Convert(origin *record.Origin, stored []byte, isHeader bool) ([]byte, error) {
	if r.given == "" && origin.Delimiter == ',' {
		if err := checkComma(stored); err != nil {
			return nil, err
		}
	}
	if isHeader {
		origin.Spaced = isSpaced(stored, origin.Delimiter)
	}
	in := blockOf(&record.Origin{Dialect: origin.Dialect}, record.EscapePictures(stored))
	out := record.Block{}
	err := errOpenQuote
	if r.wholeRecords(origin, in.Data, false) == len(in.Data) {
		err = errors.Unwrap(new(csvConverter).convert(in, &out))
	}
	if !isHeader {
		err = nil // it comes up again with the record's block, where it can be skipped
	}
	return bytes.TrimSuffix(out.Data, []byte{'\n'}), err
}

// isSpaced reports whether a header has separators, and a space after each.
func isSpaced(header []byte, separator byte) (spaced bool) {
	scanner := csvScanner{separator: separator}
	scanner.scan(header, false)
	for at := range scanner.allSeparators() {
		if spaced = at+1 < len(header) && header[at+1] == ' ' && separator != ' '; !spaced {
			break
		}
	}
	return spaced
}

// quotedOrDecimal matches what hides or mimics a separator.
var quotedOrDecimal = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|\d,\d+(?:[;\t\s]|$)`) })

// checkComma refuses a record that another separator explains better than a comma does.
func checkComma(stored []byte) error {
	if !bytes.ContainsAny(stored, ";\t") {
		return nil
	}
	bare := quotedOrDecimal().ReplaceAllFunc(stored, func(match []byte) []byte { return match[len(match)-1:] })
	name, option := "semicolons", "-t';'"
	switch {
	case bytes.IndexByte(bare, ',') >= 0:
		return nil
	case bytes.IndexByte(bare, '\t') >= 0:
		name, option = "TABs", `-t'\t'`
	case bytes.IndexByte(bare, ';') < 0:
		return nil
	}
	return hint.Errorf("use "+option+"; or, if commas are meant, -t,", "the fields seem to be separated by %s: %s", name, record.Excerpt(bytes.TrimRight(stored, "\r\n")))
}
