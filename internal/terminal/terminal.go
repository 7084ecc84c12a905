// Package terminal keeps text from the data, and the names of files, from driving the user's terminal.
package terminal

import (
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Next returns the size of text's first character, and whether a terminal only shows it. It obeys the others,
// or may: controls, marks that reorder or break a line, and bytes that are not UTF-8.
func Next(text string) (size int, isHarmless bool) {
	r, size := utf8.DecodeRuneInString(text)
	isInvalid := r == utf8.RuneError && size == 1
	return size, !isInvalid && !unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Escape spells the characters that are not harmless as a Go string does: \a, \x1b, \u202e.
func Escape(text string) string { return EscapeBut(text, "") }

// EscapeBut is Escape for text that is laid out with some controls, which stay.
func EscapeBut(text, kept string) string {
	var escaped strings.Builder
	copied := 0
	for at := 0; at < len(text); {
		if c := text[at]; ' ' <= c && c <= '~' || strings.IndexByte(kept, c) >= 0 {
			at++
			continue
		}
		size, isHarmless := Next(text[at:])
		if !isHarmless {
			quoted := strconv.Quote(text[at : at+size])
			escaped.WriteString(text[copied:at])
			escaped.WriteString(quoted[1 : len(quoted)-1])
			copied = at + size
		}
		at += size
	}
	if copied == 0 {
		return text
	}
	escaped.WriteString(text[copied:])
	return escaped.String()
}

// Message returns the lines of a message, escaped, with an LF after the last.
func Message(text string) string { return EscapeBut(text, "\t\n") + "\n" }

// Say writes a message to stderr. A tool has no other way to speak there.
func Say(text string) {
	_, _ = os.Stderr.WriteString(Message(text)) // there is nowhere else to say that this failed
}
