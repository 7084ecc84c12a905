package expr

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"mrtools/internal/hint"
)

// mistake is an error at a byte of an option's value.
type mistake struct {
	at  int
	err error
}

func (m *mistake) Error() string { return m.err.Error() }
func (m *mistake) Unwrap() error { return m.err }

func mistakef(at int, remedy, format string, args ...any) error {
	return &mistake{at, hint.Errorf(remedy, format, args...)}
}

// placed names the option that err is about and, for a mistake, shows its value with a mark under the place.
func placed(err error, option, text string) error {
	m, ok := errors.AsType[*mistake](err)
	if !ok {
		return fmt.Errorf("%s: %w", option, err)
	}
	const reach = 70
	before, after := []rune(text[:m.at]), []rune(text[m.at:])
	if len(before) > reach {
		before = append([]rune("..."), before[len(before)-reach:]...)
	}
	if len(after) > reach {
		after = append(after[:reach], []rune("...")...)
	}
	indent := strings.Repeat(" ", runewidth.StringWidth(oneLine(before)))
	// The cause is not wrapped: a caller would report one that has a line of its own without the option.
	return hint.Errorf(hint.Of(err), "%s: %s\n  %s%s\n  %s^", option, m.err.Error(), oneLine(before), oneLine(after), indent)
}

func oneLine(text []rune) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, string(text))
}

// quote spells a text for an expression.
func quote(text string) string {
	var spelled strings.Builder
	for i := range len(text) {
		escape := strings.IndexByte(escapedBytes, text[i])
		standsForItself := text[i] == '\\' && i+1 < len(text) && strings.IndexByte(escapeLetters+escapedBytes, text[i+1]) < 0
		if escape >= 0 && !standsForItself {
			spelled.Write([]byte{'\\', escapeLetters[escape]})
		} else {
			spelled.WriteByte(text[i])
		}
	}
	return `"` + spelled.String() + `"`
}

// spellField spells a field's name or number for an expression.
func spellField(name string) string {
	switch {
	case strings.Trim(name, digits) == "":
		return "$" + name
	case nameLength(name) == len(name) && !isDigit(name[0]) && name[0] != '.' && !strings.EqualFold(name, "not"):
		return name
	}
	return "${" + strings.ReplaceAll(name, `\,`, ",") + "}"
}
