package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"mrtools/internal/hint"
	"mrtools/internal/store"
)

// anyDepth is the segment of a pattern that stands for any number of directories.
const anyDepth = "**"

// ErrNoMatch is the error for a pattern that stands for nothing.
var ErrNoMatch = errors.New("no file matches")

// IsDeep reports whether a pattern reaches into directories at any depth.
func IsDeep(pattern string) bool { return slices.Contains(strings.Split(pattern, "/"), anyDepth) }

// resolveDir finds the parts of a directory, or else all files below it.
func resolveDir(dir Input) ([]Input, error) {
	inputs, err := filesBelow(dir, nil)
	if _, unfinished := os.Stat(join(dir.Path, store.SuccessName)); err == nil && inputs == nil && unfinished != nil {
		return nil, fmt.Errorf("%s: the directory holds no file", dir.Name)
	}
	return withPartitions(inputs, dir.Path), err
}

// withPartitions gives inputs the columns of their directories below a root.
func withPartitions(inputs []Input, root string) []Input {
	for i := range inputs {
		below := strings.TrimLeft(strings.TrimPrefix(inputs[i].Path, root), "/")
		inputs[i].Partition = partitionOf(below)
		if strings.Contains(below, "/") {
			inputs[i].PartNumber = NoPart
		}
	}
	return inputs
}

// filesBelow lists a directory in the order of its names. above is the directories that lead to it.
func filesBelow(dir Input, above []fs.FileInfo) (inputs []Input, err error) {
	if slices.ContainsFunc(above, func(outer fs.FileInfo) bool { return os.SameFile(outer, dir.Info) }) {
		return nil, fmt.Errorf("%s: a link leads back to a directory above it", dir.Name)
	}
	manifest, err := store.ReadManifest(dir.Path)
	if err == nil && !manifest.IsTree() {
		return parts(dir, manifest)
	} else if err != nil && !errors.Is(err, store.ErrNoManifest) {
		return nil, err
	}
	entries, err := entriesOf(dir.Path)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if store.IsHidden(entry) {
			continue
		}
		in, err := find(join(dir.Path, entry))
		found := []Input{in}
		if err == nil && in.Info.IsDir() {
			found, err = filesBelow(in, append(above, dir.Info))
		} else if err == nil && !in.Info.Mode().IsRegular() {
			err = fmt.Errorf("%s: not a regular file", in.Name)
		}
		if err != nil {
			return nil, cmp.Or(checkSame(dir), err)
		}
		inputs = append(inputs, found...)
	}
	return inputs, cmp.Or(checkSame(dir), checkListed(dir.Path, manifest, inputs))
}

func join(dir, name string) string {
	if dir == "" {
		return name
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}

// entriesOf returns the names in a directory, in order. It refuses one whose files are not simply its data.
func entriesOf(dir string) (names []string, err error) {
	entries, err := os.ReadDir(cmp.Or(dir, "."))
	if err != nil {
		return nil, store.Named(dir, err)
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if slices.Contains(names, "metadata") {
		if described, _ := Glob(QuoteGlob(join(dir, "metadata")) + "/*.metadata.json*"); described != nil { // the pattern is good
			return nil, store.TableError(dir, "an Iceberg")
		}
	}
	return names, store.CheckPlainDirectory(dir, names)
}

// checkListed ties the files of a tree to its manifest. Other programs may have added files, but none may be missing.
func checkListed(dir string, manifest store.Manifest, inputs []Input) error {
	if manifest.Parts == nil {
		return nil
	}
	byPath := make(map[string]*Input, len(inputs))
	for i := range inputs {
		byPath[inputs[i].Path] = &inputs[i]
	}
	for _, part := range manifest.Parts {
		in := byPath[join(dir, part.Name)]
		if in == nil {
			return hint.Errorf("if it was deleted on purpose, delete "+hint.Quote(join(dir, store.ManifestName))+" too", "%s: %s is missing", dir, part.Name)
		} else if err := part.CheckSize(in.Name, in.Info.Size()); err != nil {
			return err
		}
		in.Part, in.PartNumber = &part, NoPart
	}
	return nil
}

// resolvePattern finds what a pattern matches. One with ** matches only files, which get the columns of their directories.
func resolvePattern(pattern string) (inputs []Input, err error) {
	names, err := matchesOf(pattern)
	if err == nil && names == nil {
		err = fmt.Errorf("%s: %w", pattern, ErrNoMatch)
	}
	for i := 0; i < len(names) && err == nil; i++ {
		var found []Input
		found, err = resolvePath(names[i])
		inputs = append(inputs, found...)
	}
	if IsDeep(pattern) {
		inputs = withPartitions(inputs, literalDir(pattern))
	}
	return inputs, err
}

// literalDir returns the directories at the start of a pattern that have no wildcard.
func literalDir(pattern string) string {
	literal := pattern[:strings.IndexAny(pattern+"*", "*?[")]
	return literal[:strings.LastIndexByte(literal, '/')+1]
}

func matchesOf(pattern string) ([]string, error) {
	root := literalDir(pattern)
	segments := strings.Split(store.GoPattern(strings.TrimRight(pattern[len(root):], "/")), "/")
	if segments[len(segments)-1] == anyDepth {
		segments = append(segments, "*")
	}
	if _, err := path.Match(strings.Join(segments, "/"), ""); err != nil {
		return nil, store.Named(pattern, err)
	}
	names, err := matchBelow(root, segments, IsDeep(pattern))
	slices.Sort(names)
	return slices.Compact(names), err
}

// matchBelow follows no link for a **, as bash does not.
func matchBelow(dir string, segments []string, onlyFiles bool) (names []string, err error) {
	entries, err := entriesOf(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	segment, rest := segments[0], segments[1:]
	stat := os.Stat
	if segment == anyDepth && err == nil {
		names, err = matchBelow(dir, rest, onlyFiles)
		rest, stat = segments, os.Lstat
	}
	for _, entry := range entries {
		matches, _ := path.Match(segment, entry) // the pattern has been checked
		if err != nil || !matches || store.IsHidden(entry) && !strings.HasPrefix(segment, entry[:1]) {
			continue
		}
		name := join(dir, entry)
		switch info, missing := stat(name); {
		case missing == nil && info.IsDir() && len(rest) > 0:
			var below []string
			below, err = matchBelow(name, rest, onlyFiles)
			names = append(names, below...)
		case len(rest) == 0 && (missing != nil || !info.IsDir() || !onlyFiles): // a broken link is reported when it is opened
			names = append(names, name)
		}
	}
	return names, err
}
