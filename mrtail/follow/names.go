package follow

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mrtools/internal/codec"
)

// The usual names of rotated copies need no evidence: app.log.1, app.log.old, app.log-20240131 and
// app-2024-01-31.log, compressed or not. A name such as app-1.log may as well be another log's (pattern.go).
var usualName = sync.OnceValue(func() *regexp.Regexp {
	const date = `(?:\d{8}|\d{4}[-_.]\d\d[-_.]\d\d)(?:[-_.:T]?\d)*`
	return regexp.MustCompile(`^(?s:(.+?))(?:\.(?:\d{1,4}|old)|[-_.]` + date + `(\.[A-Za-z]+)?)$`)
})

// usualBases returns the names of the live files of which a file is a copy, if they exist.
func usualBases(name string) (bases []string) {
	plain := plainName(name)
	if strings.ContainsAny(plain, "0123456789") || strings.HasSuffix(plain, ".old") {
		if parts := usualName().FindStringSubmatch(plain); parts != nil {
			bases = append(bases, parts[1]+parts[2])
		}
	}
	if plain != name && plain != "" {
		bases = append(bases, plain)
	}
	return bases
}

// possibleBases returns the names that are left of a file's when a serial, the end of one, or any ending is taken out.
func possibleBases(name string) (bases []string) {
	name = plainName(name)
	fields := fieldsOf(name)
	for i, first := range fields {
		before, after := name[:first.start], name[fields[serialEnd(name, fields, i)-1].end:]
		bases = append(bases, strings.TrimRight(before, separators)+after, before+strings.TrimLeft(after, separators))
	}
	for end := 1; end < len(name); end++ {
		if !isLetter(name[end]) && !isDigit(name[end]) {
			bases = append(bases, name[:end])
		}
	}
	slices.Sort(bases)
	return slices.Compact(bases)
}

// A person's backup of app.log, if it is not app.log with an ending: app-copy.log, "app - Copy.log", app.bak.
var backupName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?is:(.+?)[-_. ]+(?:copy|bak|backup|old|orig|saved?)(\.[a-z]+)?)$`)
})

// isBackupName reports whether a name is that of a backup of the live file. Any other may be a log that begins alike.
func isBackupName(name, live string) bool {
	stem, ending := originalOf(name)
	return stem == stemOf(live) && (ending == "" || ending == filepath.Ext(live))
}

// originalOf returns what is left of a backup's name without the word that says so. For other names, stem is empty.
func originalOf(name string) (stem, ending string) {
	if parts := backupName().FindStringSubmatch(plainName(name)); parts != nil {
		return parts[1], parts[2]
	}
	return "", ""
}

// hasUnreadableEnding reports whether a name says that its file is compressed in a way that cannot be read.
func hasUnreadableEnding(name string) bool {
	return slices.Contains([]string{".zip", ".lzma", ".Z"}, filepath.Ext(name))
}

func isNamedCompressed(name string) bool {
	return hasUnreadableEnding(name) || codec.OfName(name) != codec.Plain
}

// plainName returns a name or path without the ending of a compressed file.
func plainName(name string) string {
	if isNamedCompressed(name) {
		return strings.TrimSuffix(name, filepath.Ext(name))
	}
	return name
}

func stemOf(name string) string { return cmp.Or(strings.TrimSuffix(name, filepath.Ext(name)), name) }
