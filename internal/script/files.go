package script

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"mrtools/internal/source"
	"mrtools/internal/store"
)

// Files finds the programs, files and manifests of parts directories that a command names. It leaves out those
// that the command only writes or tests for: they are logs and markers.
func Files(command string) (paths []string) {
	syntax.Walk(parse(command), func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			return !isOutput(node)
		case *syntax.TestClause:
			return false
		case *syntax.CallExpr:
			return len(node.Args) == 0 || !slices.Contains([]string{"[", "test", "touch", "tee", "rm", "mkdir"}, node.Args[0].Lit())
		case *syntax.Word:
			for _, name := range namesIn(textOf(command, node)) {
				paths = append(paths, pathsOf(name)...)
			}
		}
		return true
	})
	return paths
}

// namesIn takes too many rather than too few: a name may be an option's value, as in -fprog, or part of an inner script.
func namesIn(word string) []string {
	word = os.Expand(strings.NewReplacer(`"`, "", "'", "", `\`, "", "~/", "$HOME/").Replace(word), func(variable string) string {
		if value, isSet := os.LookupEnv(variable); isSet {
			return value
		}
		return "*" // it may be a task's
	})
	names := strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune(" \t\n;|&()<>`=,", r) })
	if len(word) > 2 && word[0] == '-' {
		names = append(names, word[2:])
	}
	return append(names, word)
}

func pathsOf(name string) (paths []string) {
	if program, err := exec.LookPath(name); err == nil {
		paths = append(paths, program)
	}
	if strings.Trim(name, "*?./") == "" {
		return paths
	}
	matches, _ := source.Glob(name) // a word that is no pattern names no file
	for _, path := range matches {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			paths = append(paths, path)
		} else if _, err := store.ReadManifest(path); err == nil {
			paths = append(paths, filepath.Join(path, store.ManifestName))
		}
	}
	return paths
}
