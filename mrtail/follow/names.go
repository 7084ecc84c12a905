package follow

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// The endings of compressed files: those that can be read, and those that can only be noticed.
var (
	readableEndings = []string{".gz", ".zst"}
	foreignEndings  = []string{".xz", ".bz2", ".lz4", ".lzma", ".zip", ".Z"}
)

// rotation is what a file's name says of it, if that is the name of a rotated copy.
type rotation struct {
	name   string
	plain  string // without the ending of a compressed file
	base   string // the live file's name; "" if only the ending suggests that there was one
	date   string
	number int
}

var rotatedName = sync.OnceValue(func() *regexp.Regexp {
	const date = `(?:\d{8}|\d{4}[-_.]\d\d[-_.]\d\d)(?:[-_.:T]?\d)*`
	return regexp.MustCompile(`^(?s:(.+?))(?:\.(\d{1,4}|old)|[-_.](` + date + `)(\.[A-Za-z]+)?)$`)
})

// parseName knows app.log.1, app.log.old, app.log-20240131 and app-2024-01-31.log, compressed or not.
func parseName(name string) rotation {
	r := rotation{name: name, plain: name}
	if isNamedCompressed(name) {
		r.plain = strings.TrimSuffix(name, filepath.Ext(name))
	}
	if !strings.ContainsAny(r.plain, "0123456789") && !strings.HasSuffix(r.plain, ".old") {
		return r
	}
	if parts := rotatedName().FindStringSubmatch(r.plain); parts != nil {
		r.base, r.date = parts[1]+parts[4], parts[3]
		r.number, _ = strconv.Atoi(parts[2])
	}
	return r
}

// bases returns the names of the live files of which this may be a copy.
func (r rotation) bases() []string {
	var bases []string
	if r.base != "" {
		bases = append(bases, r.base)
	}
	if r.plain != r.name && r.plain != "" {
		bases = append(bases, r.plain)
	}
	return bases
}

func isForeign(name string) bool { return slices.Contains(foreignEndings, filepath.Ext(name)) }

func isNamedCompressed(name string) bool {
	return isForeign(name) || slices.Contains(readableEndings, filepath.Ext(name))
}

// olderFirst orders copies by rising date, and then by falling number.
func olderFirst(a, b rotation) int {
	undated := func(r rotation) int { return 1 - min(len(r.date), 1) }
	return cmp.Or(undated(a)-undated(b), compareDates(a.date, b.date), b.number-a.number, cmp.Compare(a.name, b.name))
}

// compareDates lets a counter after the date have any number of digits.
func compareDates(a, b string) int {
	notDigit := func(r rune) bool { return r < '0' || r > '9' }
	as, bs := strings.FieldsFunc(a, notDigit), strings.FieldsFunc(b, notDigit)
	if len(as) == 0 || len(bs) == 0 || as[0] != bs[0] {
		return cmp.Compare(a, b)
	}
	return slices.CompareFunc(as, bs, func(x, y string) int { return cmp.Or(len(x)-len(y), cmp.Compare(x, y)) })
}
