package store

import (
	"slices"
	"strings"

	"mrtools/internal/hint"
)

// IsHidden reports whether a name in a directory of data is a writer's own bookkeeping, by the rule of Spark and Hive:
// .crc files, _SUCCESS and _temporary are, but the partition _day=1 is not.
func IsHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

// GoPattern spells a shell's pattern for package path, which negates a class with ^ alone.
func GoPattern(pattern string) string {
	if !strings.Contains(pattern, "[!") { // which spares a glob of many files a replacer for each
		return pattern
	}
	return strings.NewReplacer(`\\`, `\\`, `\[`, `\[`, "[!", "[^").Replace(pattern)
}

// CheckPlainDirectory refuses a directory whose hidden names show that its files are not simply its data.
func CheckPlainDirectory(dir string, names []string) error {
	switch {
	case slices.Contains(names, "_delta_log"):
		return TableError(dir, "a Delta")
	case slices.Contains(names, ".hoodie"):
		return TableError(dir, "a Hudi")
	case slices.Contains(names, ".log") && slices.Contains(names, "p0"):
		return hint.Errorf("read it with mrtail -n +1", "%s: is a log that mrsplit --append wrote", dir)
	}
	return nil
}

// TableError refuses a directory that holds a table of some kind.
func TableError(dir, kind string) error {
	return hint.Errorf("export the table to plain files with the engine that wrote it",
		"%s: is %s table, whose files may hold deleted and replaced rows", dir, kind)
}
