package store

import "strings"

// IsHidden reports whether a name in a directory of data is a writer's own bookkeeping, by the rule of Spark and Hive:
// .crc files, _SUCCESS and _temporary are, but the partition _day=1 is not.
func IsHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

// GoPattern spells a shell's pattern for package path, which negates a class with ^ alone.
func GoPattern(pattern string) string {
	return strings.NewReplacer(`\\`, `\\`, `\[`, `\[`, "[!", "[^").Replace(pattern)
}
