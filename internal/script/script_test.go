package script

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// install puts a program named mrmap into a new directory, and returns its path.
func install(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "mrmap")
	if err := os.WriteFile(path, nil, 0o777); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFirst(t *testing.T) {
	ours, theirs := install(t), install(t)
	t.Setenv("PATH", filepath.Dir(ours)+":"+os.Getenv("PATH"))
	t.Setenv("FIELDS", "-f 1")
	t.Setenv("HOME", "/home")
	t.Setenv("BASH_FUNC_mrsort%%", "() { cat; }")
	t.Chdir(t.TempDir())
	for command, want := range map[string]string{
		`mrmap 'b c' $FIELDS "${FIELDS}"`: `["mrmap" "b c" "-f" "1" "-f 1"] true`,
		"{ (exec mrmap); } # note\n":      `["mrmap"] true`,
		`mrmap v=~/x \t -f{1,2}`:          `["mrmap" "v=/home/x" "t" "-f1" "-f2"] true`,
		"mrmap b | c | d":                 `["mrmap" "b"] false`,
		"mrmap || true":                   `["mrmap"] false`,
		"X=1 mrmap":                       `["mrmap"] false`,
		"mrmap 2>/dev/null":               `["mrmap"] false`,
		"mrmap part-$MR_PART":             `["mrmap" "*"] false`,
		"mrmap $(touch made) b":           `["mrmap" "*" "b"] false`,
		"mrmap ${FIELDS:+`touch made`}":   `["mrmap" "*"] false`,
		"mrmap - <(touch made)":           `["mrmap" "-" "*"] false`,
		"mrmap b* $NOT_SET {1..99999999}": `["mrmap" "*" "*" "*"] false`,
		"mrmap 'b*'":                      `["mrmap" "b*"] true`,
		"mrmap; b":                        `["mrmap"] false`,
		ours + " -f1":                     `["mrmap" "-f1"] true`,
		theirs + " -f1":                   `[] false`,
		"mrsort":                          `[] false`,
		"mrmap <file":                     `[] false`,
		"cat | mrmap":                     `[] false`,
		"mrmap '":                         `[] false`,
		"":                                `[] false`,
	} {
		if args, alone := First(command); fmt.Sprintf("%q %v", args, alone) != want {
			t.Errorf("%s: got %q %v, want %s", command, args, alone, want)
		}
	}
	if _, err := os.Stat("made"); err == nil {
		t.Error("looking into a command ran some of it")
	}
}

// FuzzFirst demands that words which are taken for plain text mean the same to bash.
func FuzzFirst(f *testing.F) {
	for _, seed := range []string{`a 'b c'"d"e ''`, `a\ b`, `"a\$b"`, "v=~/x", "{a,b}", "$'\\t'", `$"a"`, "/*", "a#b #c", "a\r\n", "'a\r\nb'", "a\\\nb"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, arguments string) {
		command := `printf '[%s]' - ` + arguments
		words, alone := firstCall(command)
		fields, isPlain := plainFields(command, words)
		if !alone || !isPlain {
			return
		}
		// Whatever else the text may hold, this bash can start no program and write no file.
		bash := exec.Command("bash", "--norc", "--restricted", "-c", command)
		bash.Env, bash.Dir = []string{"PATH=/nonexistent"}, t.TempDir()
		got, err := bash.Output()
		if want := "[" + strings.Join(fields[2:], "][") + "]"; err == nil && string(got) != want {
			t.Errorf("%q is %q to bash, but was taken for %q", arguments, got, want)
		}
	})
}
