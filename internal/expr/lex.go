package expr

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"mrtools/internal/decimal"
	"mrtools/internal/window"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	numberToken
	textToken
	wordToken  // a field, a function, or an operator such as and
	fieldToken // after a $
	signToken
)

type token struct {
	kind     tokenKind
	text     string // a text without its quotes and escapes; a field without its $ and braces
	from, to int
}

const digits = "0123456789"

func isDigit(c byte) bool { return c-'0' <= 9 }

// nameLength returns the length of the name that text starts with.
func nameLength(text string) int {
	return len(text) - len(strings.TrimLeftFunc(text, func(r rune) bool {
		return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || r == '_' || r == '.' || r == '@'
	}))
}

// signs are the operators and punctuation, the longer first. Those of other languages have a remedy.
var signs = [...]struct{ spelling, remedy string }{
	{"===", "use =="}, {"!==", "use !="}, {"=~", "use ~"}, {"=>", "use >="}, {"=<", "use <="}, {"<>", "use !="}, {"**", "use pow(a,b)"},
	{"==", ""}, {"!=", ""}, {"<=", ""}, {">=", ""}, {"!~", ""}, {"&&", ""}, {"||", ""},
	{"<", ""}, {">", ""}, {"~", ""}, {"!", ""}, {"+", ""}, {"-", ""}, {"*", ""}, {"/", ""}, {"%", ""}, {"(", ""}, {")", ""}, {",", ""},
	{"=", "to compare, use =="}, {"&", "use and"}, {"|", "use or"}, {"^", "use pow(a,b)"}, {"?", "use if(test,a,b)"},
	{"'", "text goes in double quotes"}, {";", "give each expression an option of its own"},
}

// lex reads the first token at or after an offset.
func lex(source string, at int) (t token, err error) {
	rest := strings.TrimLeftFunc(source[at:], unicode.IsSpace)
	at = len(source) - len(rest)
	var length int
	switch {
	case rest == "":
	case isDigit(rest[0]) || len(rest) > 1 && rest[0] == '.' && isDigit(rest[1]):
		t.kind = numberToken
		t.text, length, err = lexNumber(rest, at)
	case rest[0] == '"':
		t.kind = textToken
		t.text, length, err = lexText(rest, at)
	case rest[0] == '$':
		t.kind = fieldToken
		t.text, length, err = lexField(rest, at)
	case nameLength(rest) > 0:
		length = nameLength(rest)
		t.kind, t.text = wordToken, rest[:length]
	default:
		t.kind = signToken
		t.text, err = lexSign(rest, at)
		length = len(t.text)
	}
	t.from, t.to = at, at+length
	return t, err
}

// lexNumber gives a length of time, such as 15m, as its seconds.
func lexNumber(rest string, at int) (number string, length int, err error) {
	word := rest[:nameLength(rest)]
	if decimal.StartsLike(rest, "9999-99-99") {
		return "", 0, mistakef(at, "put it in double quotes", "this date would be a subtraction")
	}
	// The exponent's sign ends the word, so a little more is scanned.
	end := len(word)
	if end < len(rest) {
		end += 1 + nameLength(rest[end+1:])
	}
	_, after, _ := decimal.Scan([]byte(rest[:end]))
	if length = end - len(after); length >= len(word) {
		return rest[:length], length, nil
	}
	if duration, err := window.ParseLength(word); err == nil {
		return decimal.New(duration.Nanoseconds(), 9).String(), len(word), nil
	}
	return "", 0, mistakef(at, "text goes in double quotes, and a field of that name is ${"+word+"}", "%q is not a number", word)
}

// In quoted text, a backslash and one of these letters stand for a byte. Any other backslash stands for itself.
const escapeLetters, escapedBytes = `"\tnr`, "\"\\\t\n\r"

func lexText(rest string, at int) (text string, length int, err error) {
	var value []byte
	for i := 1; i < len(rest); i++ {
		c := rest[i]
		if c == '"' {
			return string(value), i + 1, nil
		}
		if c == '\\' && i+1 < len(rest) {
			if escape := strings.IndexByte(escapeLetters, rest[i+1]); escape >= 0 {
				c, i = escapedBytes[escape], i+1
			}
		}
		value = append(value, c)
	}
	return "", 0, mistakef(at, `inside text, a quote is \" and a backslash is \\`, "this quote is never closed")
}

func lexField(rest string, at int) (name string, length int, err error) {
	if inner, braced := strings.CutPrefix(rest, "${"); braced {
		if name, _, closed := strings.Cut(inner, "}"); closed && name != "" {
			return name, len(name) + len("${}"), nil
		}
	} else if length = nameLength(rest[1:]); length > 0 {
		return rest[1 : 1+length], 1 + length, nil
	}
	return "", 0, mistakef(at, "fields are price, $3 or ${unit price}", "no field follows the $")
}

func lexSign(rest string, at int) (string, error) {
	for _, sign := range signs {
		if !strings.HasPrefix(rest, sign.spelling) {
			continue
		} else if sign.remedy != "" {
			return "", mistakef(at, sign.remedy, "there is no operator %s", sign.spelling)
		}
		return sign.spelling, nil
	}
	r, _ := utf8.DecodeRuneInString(rest)
	return "", mistakef(at, "text goes in double quotes, and a field of any name is ${name}", "%q has no meaning here", r)
}
