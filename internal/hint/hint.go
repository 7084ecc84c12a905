// Package hint attaches a remedy to an error. The remedy is printed on a line of its own.
package hint

import (
	"errors"
	"fmt"
	"strings"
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

// Quote returns text as one word for a POSIX shell.
func Quote(text string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+:,./@"
	if text != "" && strings.Trim(text, safe) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
