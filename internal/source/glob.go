package source

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mrtools/internal/store"
)

// IsGlob reports whether an operand is a pattern rather than a name.
func IsGlob(operand string) bool {
	if !strings.ContainsAny(operand, "*?[") {
		return false
	}
	_, err := os.Lstat(operand)
	return err != nil
}

// Glob returns the names that a pattern matches, in order.
func Glob(pattern string) ([]string, error) {
	names, err := filepath.Glob(goPattern(pattern))
	return slices.DeleteFunc(names, func(name string) bool { return isHidden(pattern, name) }), store.Named(pattern, err)
}

// Match reports whether Glob would return a name, if there were such a file.
func Match(pattern, name string) bool {
	matches, _ := filepath.Match(goPattern(pattern), filepath.Clean(name)) // a bad pattern matches nothing
	return matches && !isHidden(pattern, name)
}

func goPattern(pattern string) string { return filepath.Clean(store.GoPattern(pattern)) }

// isHidden reports whether a wildcard stands for a leading dot, which in a shell it never does.
func isHidden(pattern, name string) bool {
	dots := func(path string) int { return strings.Count("/"+filepath.Clean(path), "/.") }
	return dots(name) > dots(pattern)
}

// QuoteGlob returns the pattern that matches only a name.
func QuoteGlob(name string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(name)
}
