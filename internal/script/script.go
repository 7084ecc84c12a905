// Package script looks into a user's shell command without running any of it.
package script

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"mrtools/internal/caller"
	"mrtools/internal/source"
	"mrtools/internal/store"
)

// parse returns no statement for text that bash will refuse in its own words.
func parse(command string) *syntax.File {
	if file, err := syntax.NewParser().Parse(strings.NewReader(command), ""); err == nil {
		return file
	}
	return new(syntax.File)
}

// words expands as bash will in a task. What only the task knows, its own variables and the output of
// commands, becomes a *. Then known is false, as it is for a pattern and for a variable that is not set here.
func words(from ...*syntax.Word) (fields []string, known bool) {
	known = true
	config := &expand.Config{
		Env: expand.FuncEnviron(func(name string) string {
			if strings.HasPrefix(name, "MR_") || strings.HasPrefix(name, "mapreduce_") || name == "map_input_file" {
				known = false
				return "*"
			}
			value, isSet := os.LookupEnv(name)
			known = known && (isSet || name == "IFS" || name == "PWD")
			return value
		}),
		ReadDir2: func(string) ([]os.DirEntry, error) { known = false; return nil, nil },
		CmdSubst: func(w io.Writer, _ *syntax.CmdSubst) error {
			known = false
			_, err := io.WriteString(w, "*")
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { known = false; return "*", nil },
	}
	fields, err := expand.Fields(config, from...)
	return fields, known && err == nil
}

// First returns the words of the program that is the first to get a command's stdin, if that is plain to see.
// alone says that the command is nothing but these words, in every task.
func First(command string) (args []string, alone bool) {
	statements := parse(command).Stmts
	for alone = true; len(statements) > 0; {
		first := statements[0]
		alone = alone && len(statements) == 1
		for _, redirect := range first.Redirs {
			alone = false
			if redirect.N == nil && !isOutput(redirect) {
				return nil, false
			}
		}
		switch node := first.Cmd.(type) {
		case *syntax.BinaryCmd:
			statements, alone = []*syntax.Stmt{node.X}, false
		case *syntax.Subshell:
			statements = node.Stmts
		case *syntax.Block:
			statements = node.Stmts
		case *syntax.CallExpr:
			args, known := words(node.Args...)
			for len(args) > 1 && slices.Contains([]string{"exec", "command", "env"}, args[0]) {
				args = args[1:]
			}
			return args, alone && known && args != nil && node.Assigns == nil && !first.Negated && !first.Background
		default:
			return nil, false
		}
	}
	return nil, false
}

func isOutput(redirect *syntax.Redirect) bool { return strings.Contains(redirect.Op.String(), ">") }

// Files finds the programs, files and parts directories that a command names, by the word that names them. It leaves out
// those that the command only writes or tests for: they are logs and markers.
func Files(command string) map[string][]string {
	files := map[string][]string{}
	syntax.Walk(parse(command), func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			return !isOutput(node)
		case *syntax.TestClause:
			return false
		case *syntax.CallExpr:
			return len(node.Args) == 0 || !slices.Contains([]string{"[", "test", "touch", "tee", "rm", "mkdir"}, node.Args[0].Lit())
		case *syntax.Word:
			text := command[node.Pos().Offset():node.End().Offset()]
			fields, _ := words(node)
			for _, field := range fields {
				files[text] = append(files[text], pathsIn(field)...)
			}
		}
		return true
	})
	return files
}

// pathsIn guesses widely, since a name may be an option's value, as in -fprog or --file=prog, or part of an inner script.
func pathsIn(field string) (paths []string) {
	names := strings.FieldsFunc(field, func(r rune) bool { return strings.ContainsRune(" \t\n;|&()<>'\"`=,", r) })
	if len(field) > 2 && field[0] == '-' {
		names = append(names, field[2:])
	}
	for _, name := range append(names, field) {
		if program, err := exec.LookPath(name); err == nil {
			paths = append(paths, program)
		}
		if strings.Trim(name, "*?./") != "" {
			matches, _ := source.Glob(name) // a word that is no pattern names no file
			for _, path := range matches {
				if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
					paths = append(paths, path)
				} else if _, err := store.ReadManifest(path); err == nil {
					paths = append(paths, filepath.Join(path, store.ManifestName))
				}
			}
		}
	}
	return paths
}

// Tools are those that read records from stdin, and can describe themselves.
var Tools = []string{"mrjoin", "mrmap", "mrreduce", "mrsort"}

// Ask has the words of a command describe themselves if they run one of these tools, and else returns nil.
func Ask(args []string) (*caller.Description, error) {
	if len(args) == 0 || strings.HasPrefix(args[0], ".") || !slices.Contains(Tools, filepath.Base(args[0])) {
		return nil, nil
	}
	description, fault, err := caller.Ask(context.Background(), filepath.Base(args[0]), args[1:]...)
	if fault != nil {
		return nil, fault.Err()
	}
	return description, err
}
