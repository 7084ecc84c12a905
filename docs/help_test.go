package docs

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

func forTools(t *testing.T, test func(t *testing.T, tool string)) {
	t.Helper()
	for _, tool := range strings.Fields("mrsplit mrmap mrsort mrreduce mrjoin mrwindow mrtail mrrun mrcat") {
		t.Run(tool, func(t *testing.T) { test(t, tool) })
	}
}

func TestHelpFitsAScreenAndEndsWithExamples(t *testing.T) {
	forTools(t, func(t *testing.T, tool string) {
		help := clitest.Output(t, "", tool, "--help")
		if lines := strings.Count(help, "\n"); lines > 30 {
			t.Errorf("it has %d lines", lines)
		}
		for line := range strings.Lines(help) {
			if len(line) > 81 {
				t.Errorf("too wide: %s", line)
			}
		}
		if _, examples, _ := strings.Cut(help, "\nExamples:\n"); !strings.Contains(examples, tool+" ") {
			t.Error("it has no examples")
		}
		if version := clitest.Output(t, "", tool, "--version"); !strings.HasPrefix(version, tool+" (mrtools) ") {
			t.Errorf("--version prints %q", version)
		}
	})
}

func TestManPagesNameEveryOption(t *testing.T) {
	shared := read(t, "../man/mrtools.7")
	forTools(t, func(t *testing.T, tool string) {
		page := roffEscapes.Replace(read(t, "../man/"+tool+".1") + shared)
		for _, option := range regexp.MustCompile(` -l (\S+)`).FindAllStringSubmatch(clitest.Output(t, "", tool, "--completion=fish"), -1) {
			if !regexp.MustCompile(`--` + option[1] + `[^a-z-]`).MatchString(page) {
				t.Errorf("--%s is missing", option[1])
			}
		}
	})
}

func TestManPagesAreWellFormed(t *testing.T) {
	clitest.Need(t, "mandoc")
	pages, _ := filepath.Glob("../man/*")
	if result := clitest.Run(t, clitest.Command(t, "mandoc", append([]string{"-Tlint", "-Wwarning"}, pages...)...), ""); result.Status != 0 {
		t.Error(result.Stdout, result.Stderr)
	}
}

func TestCompletionsOfferOptions(t *testing.T) {
	clitest.Need(t, "zsh", "fish")
	forTools(t, func(t *testing.T, tool string) {
		script := func(shell string) string {
			return clitest.TempFile(t, clitest.Output(t, "", tool, "--completion", shell))
		}
		offers := map[string]string{
			"bash": clitest.Output(t, "", "bash", "-c", `. "$1"; "_$0" "$0" --hel "$0"; echo "${COMPREPLY[@]}"`, tool, script("bash")),
			"fish": clitest.Output(t, "", "fish", "--no-config", "-c", `source $argv[2]; complete -C "$argv[1] --hel"`, tool, script("fish")),
			"zsh":  clitest.Output(t, "", "zsh", "-f", "-c", `_arguments() { print -l -- "$@"; }; . "$1"`, tool, script("zsh")),
		}
		for shell, offer := range offers {
			if !strings.Contains(offer, "--help") {
				t.Errorf("%s offers %q", shell, offer)
			}
		}
	})
}
