// Package hint attaches a remedy to an error. The remedy is printed on a line of its own.
package hint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mrtools/internal/terminal"
)

type hinted struct {
	error
	remedy string
}

func (h *hinted) Unwrap() error { return h.error }

// With returns err with a remedy.
func With(err error, remedy string) error {
	if err == nil || remedy == "" {
		return err
	}
	return &hinted{err, remedy}
}

// Replace is With, except that an empty remedy hides the one that err has.
func Replace(err error, remedy string) error { return &hinted{err, remedy} }

// Errorf returns a new error with a remedy.
func Errorf(remedy, format string, args ...any) error {
	return With(fmt.Errorf(format, args...), remedy)
}

// Of returns the outermost remedy in err's chain, or "".
func Of(err error) string {
	if h, ok := errors.AsType[*hinted](err); ok {
		return h.remedy
	}
	return ""
}

// Say prints an error on stderr, after the tool's name and above its remedy.
func Say(err error) {
	message := fmt.Sprintf("%s: %v", filepath.Base(os.Args[0]), err) // mrrun may have become this tool
	if remedy := Of(err); remedy != "" {
		message += "\nhint: " + remedy
	}
	terminal.Say(message)
}

// Quote returns text as one word for a shell, which can be shown on a terminal and pasted from there.
func Quote(text string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+:,./@"
	switch {
	case text != "" && strings.Trim(text, safe) == "":
		return text
	case terminal.EscapeBut(text, "\n") != text: // a pasted TAB would start completion
		return quoteControls(text)
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// quoteControls uses $'...', which bash, zsh and ksh know. Its escapes are octal, whose length all of them agree on.
func quoteControls(text string) string {
	quoted := []byte("$'")
	for text != "" {
		size, isHarmless := terminal.Next(text)
		for _, c := range []byte(text[:size]) {
			switch {
			case c == '\t':
				quoted = append(quoted, `\t`...)
			case c == '\n':
				quoted = append(quoted, `\n`...)
			case c == '\\' || c == '\'':
				quoted = append(quoted, '\\', c)
			case isHarmless:
				quoted = append(quoted, c)
			default:
				quoted = fmt.Appendf(quoted, `\%03o`, c)
			}
		}
		text = text[size:]
	}
	return string(quoted) + "'"
}
