// Package docs tests the manual: its examples run, and give the output that it shows.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

type example struct{ command, output string }

var (
	markdownBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```$")
	roffBlock     = regexp.MustCompile(`(?ms)^\.EX\n(.*?)^\.EE$`)
	roffEscapes   = strings.NewReplacer(`\-`, `-`, `\(aq`, `'`, `\(dq`, `"`, `\(ga`, "`", `\(ti`, `~`, `\(ha`, `^`, `\(rs`, `\`, `\e`, `\`, `\\`, `\`, `\&`, ``)
	errorMessage  = regexp.MustCompile(`(?m)^mr[a-z]+: `)
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// examplesOf finds "$ command" lines, continued by "> " lines and followed by their output.
func examplesOf(page, text string) (examples []example) {
	pattern := markdownBlock
	if filepath.Ext(page) != ".md" {
		pattern, text = roffBlock, roffEscapes.Replace(text)
	}
	for _, block := range pattern.FindAllStringSubmatch(text, -1) {
		if !strings.HasPrefix(block[1], "$ ") {
			continue
		}
		for line := range strings.Lines(block[1]) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				examples = append(examples, example{command: command})
			} else if last := &examples[len(examples)-1]; last.output == "" && (line == ">\n" || strings.HasPrefix(line, "> ")) {
				last.command += strings.TrimPrefix(line[1:], " ")
			} else {
				last.output += line
			}
		}
	}
	return examples
}

func TestExamples(t *testing.T) {
	root := clitest.Root(t)
	for _, pattern := range []string{"README.md", "docs/*.md", "man/*"} {
		pages, _ := filepath.Glob(filepath.Join(root, pattern))
		if len(pages) == 0 {
			t.Errorf("nothing matches %s", pattern)
		}
		for _, page := range pages {
			t.Run(filepath.Base(page), func(t *testing.T) {
				t.Parallel()
				examples := examplesOf(page, read(t, page))
				if len(examples) == 0 && filepath.Ext(page) != ".md" {
					t.Error("the page has no examples")
				}
				runExamples(t, examples)
			})
		}
	}
}

func runExamples(t *testing.T, examples []example) {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("sample")); err != nil {
		t.Fatal(err)
	}
	for _, e := range examples {
		for _, program := range []string{"sqlite3", "python3", "logrotate", "zstd"} {
			if strings.Contains(e.command, program) {
				clitest.Need(t, program)
			}
		}
		cmd := clitest.Command(t, "bash", "-o", "pipefail", "-c", "exec 2>&1\n"+e.command)
		cmd.Dir, cmd.Env = dir, append(cmd.Env, "MAKEFLAGS=", "MAKELEVEL=")
		result := clitest.Run(t, cmd, "")
		if result.Stdout != e.output || result.Status != 0 && !errorMessage.MatchString(e.output) {
			t.Fatalf("$ %sstatus %d, output:\n%swant:\n%s", e.command, result.Status, result.Stdout, e.output)
		}
	}
}
