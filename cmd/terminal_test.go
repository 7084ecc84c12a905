package cmd

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"mrtools/internal/clitest"
)

// controls would set a terminal's title, clear it, and reverse its text. The last byte is CSI to one that is not in UTF-8.
const controls = "x\x1b]0;t\a\u009b2J\u202e\u2066\u2028\x7f\b\x9b"

var obeyed = regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f-\x{9f}\x{202e}\x{2066}\x{2028}]`)

// runAmongControls runs a command where $X is those controls: the name of a file, of its first column, and a value.
func runAmongControls(t *testing.T, command string) clitest.Result {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, controls), []byte(controls+"\tn\n"+controls+"\t1\n"), 0o666); err != nil {
		clitest.Missing(t, "the file system takes no such name")
	}
	cmd := clitest.Command(t, "bash", "-e", "-o", "pipefail", "-c", command)
	cmd.Dir, cmd.Env = dir, append(cmd.Env, "X="+controls)
	return clitest.Run(t, cmd, "")
}

func TestTextCannotDriveTheTerminal(t *testing.T) {
	for _, command := range []string{
		`mrmap -H --to table "$X"`,
		`mrmap -H --to bars "$X"`,
		`mrreduce -H --describe --to table "$X"`,
		`mrmap -H -f absent "$X"`,
		`mrmap "$X.absent"`,
		`mrmap -H --skip-bad --set y='$1+1' "$X" >out`,
		`mrsort -H -k1,1n "$X"`,
		`echo a >>"$X"; mrsort -c "$X"`,
		`mrreduce -H -a sum:1 "$X"`,
		`mrjoin -H -k absent "$X" "$X"`,
		`mrsplit -H -k absent -n 2 -d d "$X"`,
		`mrcat "$X.absent"`,
		`mrrun -H -k n -a sum:1 "$X"`,
		`mrrun -H --skip-bad -k n -a sum:1 "$X" >out`,
		`mrrun --retries 1 --retry-delay 1ms -m 'cat >&2; false' "$X"`,
		`mrtail --state st -c 'mrreduce -H -a sum:1' "$X"`,
		`mrtail --state "$X.st" -c false "$X"`,
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			result := runAmongControls(t, command)
			shown := result.Stdout + result.Stderr
			if obeyed.MatchString(shown) || !utf8.ValidString(shown) {
				t.Errorf("the terminal gets %q", shown)
			}
			if !strings.Contains(shown, `x\x1b]0;t\a\u009b2J\u202e\u2066\u2028\x7f\b\x9b`) {
				t.Errorf("%q does not spell the text", shown)
			}
		})
	}
}

func TestTablesAlignEscapedText(t *testing.T) {
	got := clitest.Output(t, "a\x1b,1\nä\tb,2\nM\xfc,3\n", "mrmap", "-t,", "--to", "table")
	if want := "a\\x1b  1\nä\\tb   2\nM\\xfc  3\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHintsWithControlsCanBePasted(t *testing.T) {
	const prepare = `F="$X it's \\"; printf 'PK\3\4\24\0\0\0\10\0' >"$F"; `
	refusal := runAmongControls(t, prepare+`mrmap "$F"`)
	word := regexp.MustCompile(`(?m)^hint: .*?(\$'(?:\\.|[^'])*')`).FindStringSubmatch(refusal.Stderr)
	if word == nil {
		t.Fatalf("no name in the hint of %+v", refusal)
	}
	if pasted := runAmongControls(t, prepare+"test -f "+word[1]); pasted.Status != 0 {
		t.Errorf("%s does not name the file: %+v", word[1], pasted)
	}
}
