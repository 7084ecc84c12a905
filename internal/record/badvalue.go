package record

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/schema"
)

// ValueError is a field that should be a number or a time.
type ValueError struct {
	Column int
	Value  []byte
	Field  string // as FieldName gives it
	Cause  error  // it reads on from the value
}

func (e *ValueError) Error() string {
	return fmt.Sprintf("%s: %s %v", e.Field, Excerpt(e.Value), e.Cause)
}
func (e *ValueError) Unwrap() error { return e.Cause }

// IsNullWord reports whether a value is one that programs write for a missing one.
func IsNullWord(value []byte) bool {
	return slices.Contains([]string{"na", "n/a", "#n/a", "<na>", "n.a.", "nan", "null", "nil", "none", "missing", "unknown", "undefined", `\n`, "-", "--", "?", "."}, schema.Fold(string(value)))
}

// BadValue returns a ValueError with its remedy.
func (o *Origin) BadValue(line []byte, column int, value []byte, cause error) error {
	nullRemedy := "if it stands for a missing value, give --null " + hint.Quote(strings.ReplaceAll(string(bytes.Trim(value, " ")), ",", `\,`))
	remedy, hasDigits := SkipBadRemedy, bytes.ContainsAny(value, digits)
	isSpreadsheetError := bytes.HasPrefix(value, []byte("#")) && bytes.ContainsAny(value[len(value)-1:], "!?") // such as #DIV/0!
	switch {
	case IsNullWord(value) || isSpreadsheetError:
		remedy = nullRemedy
	case hasDigits && len(bytes.Trim(value, digits+"+-.,' \u00a0\u202f")) == 0 && bytes.ContainsAny(value, ".,' \u00a0\u202f"):
		remedy = cmp.Or(o.numeralRemedy(column, bytes.Trim(value, " ")), remedy)
	case o.Width() == 1 && bytes.ContainsAny(value, ",;\t"):
		remedy = cmp.Or(o.SeparatorRemedy(line), remedy)
	case commentRemedy(line) != "" && o.HeaderLine != nil:
		remedy = commentRemedy(line)
	case o.IsNamed() && o.HeaderLine == nil:
	case o.HeaderLine == nil && bytes.Equal(line, o.First) && bytes.IndexAny(value, digits) != 0 && !errors.Is(cause, decimal.ErrRange):
		remedy = "if this line is a header, use -H"
	case o.namesAreGiven() && bytes.Equal(line, o.First) && !hasDigits:
		remedy = "if this line is a header, leave it out with --skip 1"
	case bytes.Equal(line, o.First) && o.Width() > 1 && !bytes.ContainsAny(line, digits) && bytes.ContainsAny(o.Below, digits):
		remedy = fmt.Sprintf("if this line is the header, below a title, use --skip %d; if it gives units, --skip-bad", o.Skipped)
	case o.HeaderLine != nil && bytes.Equal(line, o.HeaderLine):
		remedy = "the header is repeated here; give the files one by one, not joined by cat"
	case o.quotesMatter() && bytes.ContainsRune(value, '"'):
		remedy = o.csvRemedy()
	}
	return hint.With(&ValueError{column, bytes.Clone(value), o.FieldName(column), cause}, remedy)
}

// numeralRemedy names each reading of a number with marks that only mrmap can take out.
func (o *Origin) numeralRemedy(column int, value []byte) string {
	command := []string{"mrmap"}
	if o.Rewriting != nil {
		command = append(command, o.Rewriting()...)
	}
	convert := func(option string) string {
		return "pass the input through " + strings.Join(slices.Concat(command, []string{option, o.spelling(column)}), " ")
	}
	var readings []string
	grouped, isGrouped := decimal.Thousands.AppendPlain(nil, value)
	if isGrouped {
		readings = append(readings, "if the marks stand between thousands, "+convert("--thousands"))
	}
	commas := bytes.Count(value, []byte(","))
	if plain, fits := decimal.DecimalComma.AppendPlain(nil, value); fits && commas > 0 {
		readings = append(readings, "if that is a decimal comma, "+convert("--decimal-comma"))
	} else if fits && !bytes.Equal(plain, grouped) {
		readings = append(readings, "if the points stand between thousands, "+convert("--decimal-comma"))
	}
	if commas > 0 && o.Width() == 1 && o.Delimiter == 0 && !o.IsProjected() {
		readings = append(readings, "if it separates fields, use -t,")
	}
	return strings.Join(readings, "; ")
}
