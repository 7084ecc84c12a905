// Package script looks into a user's shell command without running any of it. What it finds may choose how the input is
// cut, but never what runs or which bytes that gets: bash runs every command, and expands every word.
package script

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"mrtools/internal/caller"
	"mrtools/internal/shell"
)

// Tools are those that read records from stdin, and can describe themselves.
var Tools = []string{"mrjoin", "mrmap", "mrreduce", "mrsort", "mrwindow"}

// parse returns no statement for text that bash will refuse in its own words.
func parse(command string) *syntax.File {
	if file, err := syntax.NewParser().Parse(strings.NewReader(command), ""); err == nil {
		return file
	}
	return new(syntax.File)
}

// First returns the name and the arguments of the tool that is the first to get a command's stdin, or nil if no such
// tool is plain to see. alone says that the command is nothing else, in every task. env is added to this process's own.
func First(command string, env ...string) (args []string, alone bool) {
	words, alone := firstCall(command)
	if len(words) == 0 || !slices.ContainsFunc(Tools, func(name string) bool { return strings.Contains(command, name) }) {
		return nil, false
	}
	args, isPlain := plainFields(command, words)
	var program string
	if isPlain && os.Getenv("BASH_ENV")+os.Getenv("BASH_FUNC_"+args[0]+"%%") == "" {
		program = lookUp(args[0])
	} else {
		var known bool
		program, args, known = askBash(command, words, env)
		alone = alone && known
	}
	if !isOurs(program) {
		return nil, false
	}
	return append([]string{filepath.Base(program)}, args[1:]...), alone
}

// firstCall returns the words of the simple command that is the first to get a command's stdin.
func firstCall(command string) (words []*syntax.Word, alone bool) {
	statements := parse(command).Stmts
	for alone = true; len(statements) > 0; {
		first := statements[0]
		alone = alone && len(statements) == 1 && !first.Negated && !first.Background && first.Redirs == nil
		if slices.ContainsFunc(first.Redirs, func(r *syntax.Redirect) bool { return r.N == nil && !isOutput(r) }) {
			return nil, false
		}
		switch node := first.Cmd.(type) {
		case *syntax.BinaryCmd:
			statements, alone = []*syntax.Stmt{node.X}, false
		case *syntax.Subshell:
			statements = node.Stmts
		case *syntax.Block:
			statements = node.Stmts
		case *syntax.CallExpr:
			words = node.Args
			for len(words) > 1 && slices.Contains([]string{"exec", "command", "env"}, words[0].Lit()) {
				words = words[1:]
			}
			return words, alone && node.Assigns == nil
		default:
			return nil, false
		}
	}
	return nil, false
}

func isOutput(redirect *syntax.Redirect) bool { return strings.Contains(redirect.Op.String(), ">") }

// lookUp returns the path of the program that a command starts by a name, or "".
func lookUp(name string) string {
	if !slices.Contains(Tools, name) {
		return name
	}
	path, _ := shell.ToolPath(name) // as on a command's PATH, those beside this program come first
	return path
}

// isOurs leaves out a relative path, since a task may run in another directory.
func isOurs(program string) bool {
	name := filepath.Base(program)
	if !filepath.IsAbs(program) || !slices.Contains(Tools, name) {
		return false
	}
	theirs, err := os.Stat(program)
	if err != nil {
		return false
	}
	ours, err := os.Stat(lookUp(name))
	return err == nil && os.SameFile(ours, theirs)
}

// askBash has bash expand some words, and say which program the first names. A word that only a task can expand becomes a *,
// and then known is false.
func askBash(command string, words []*syntax.Word, env []string) (program string, fields []string, known bool) {
	known = true
	text := "set --"
	for _, word := range words {
		if isSameInTasks(word) {
			text += " " + textOf(command, word)
		} else {
			text, known = text+" '*'", false
		}
	}
	cmd := exec.Command("bash", "--norc", "-c", text+`; command -v -- "$1"; printf '\0%s' "$@"`, "bash")
	cmd.Env = slices.Concat(os.Environ(), []string{shell.SearchPath()}, env)
	out, err := cmd.Output()
	if fields = strings.Split(string(out), "\x00"); err != nil || len(fields) < 2 {
		return "", nil, false
	}
	return strings.TrimSuffix(fields[0], "\n"), fields[1:], known
}

// Ask has the words of one of the Tools describe themselves. For none it returns nil.
func Ask(args []string, sample string) (*caller.Description, error) {
	if len(args) == 0 {
		return nil, nil
	}
	description, fault, err := caller.Ask(context.Background(), sample, args[0], args[1:]...)
	if fault != nil {
		return nil, fault.Err()
	}
	return description, err
}
