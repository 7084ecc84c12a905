package cmd

import (
	"bytes"
	"compress/gzip"
	"os"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

// filters each write their input again, if it is sorted and has distinct keys. $1 is a file of those keys.
var filters = map[string]string{
	"mrsort":   `mrsort "${@:2}"`,
	"mrmap":    `mrmap -f1- "${@:2}"`,
	"mrreduce": `mrreduce -k1 -a v=first:2 "${@:2}"`,
	"mrjoin":   `mrjoin --semi "${@:2}" "$1"`,
	"mrwindow": `mrwindow -k1 --if "row()==1" "${@:2}"`,
	"mrsplit":  `mrsplit -n2 -d parts "${@:2}" && cat parts/part-*`,
	"mrrun":    `mrrun -m cat "${@:2}"`,
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text)) // a buffer cannot fail
	_ = w.Close()
	return packed.String()
}

func forFilters(t *testing.T, test func(t *testing.T, run func(keys, stdin string, args ...string) clitest.Result)) {
	t.Helper()
	for name, filter := range filters {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, func(keys, stdin string, args ...string) clitest.Result {
				cmd := clitest.Command(t, "bash", append([]string{"-c", filter, "bash", clitest.TempFile(t, keys)}, args...)...)
				cmd.Dir = t.TempDir()
				return clitest.Run(t, cmd, stdin)
			})
		})
	}
}

func TestEveryToolReadsAlike(t *testing.T) {
	const clean = "a\t1\nb\t2\n"
	long, awkward := "a\t"+strings.Repeat("x", 5<<20)+"\nb\t2\n", "\"a\t1\nC:\\temp\\new\t\\t\nb\t2\nc\"\t3\n\xe9\t\x00\n"
	forFilters(t, func(t *testing.T, run func(string, string, ...string) clitest.Result) {
		for name, c := range map[string]struct{ saved, want string }{
			"CRLF":          {"a\t1\r\nb\t2\r\n", clean},
			"UTF-8 mark":    {"\xef\xbb\xbf" + clean, clean},
			"UTF-16":        {"\xff\xfea\x00\t\x001\x00\r\x00\n\x00b\x00\t\x002\x00", clean},
			"no last LF":    {"a\t1\nb\t2", clean},
			"two members":   {gzipped("a\t1\nb") + gzipped("\t2\n"), clean},
			"5 MB line":     {long, long},
			"awkward bytes": {awkward, awkward},
		} {
			for _, operand := range []string{"-", clitest.TempFile(t, c.saved)} {
				if result := run(c.want, c.saved, operand); result.Status != 0 || result.Stdout != c.want {
					t.Errorf("%s from %s: status %d, output %.40q, stderr %.200s", name, operand, result.Status, result.Stdout, result.Stderr)
				}
			}
		}
		packed := gzipped(rows)
		if result := run(clean, packed[:len(packed)/2], "-"); result.Status != 2 || !strings.Contains(result.Stderr, "truncated") {
			t.Errorf("half a gzip file: status %d, stderr %s", result.Status, result.Stderr)
		}
	})
}

func TestEveryToolKeepsFilesApart(t *testing.T) {
	forFilters(t, func(t *testing.T, run func(string, string, ...string) clitest.Result) {
		if strings.HasSuffix(t.Name(), "mrjoin") { // each side is one operand
			return
		}
		if result := run("", "", clitest.TempFile(t, "a\t1"), clitest.TempFile(t, "b\t2")); result.Stdout != "a\t1\nb\t2\n" {
			t.Errorf("files with no last LF: %+v", result)
		}
		kv, vk := clitest.TempFile(t, "k\tv\na\t1\n"), clitest.TempFile(t, "w\tk\n3\tc\n")
		if result := run("", "", "-H", kv, vk); result.Status != 2 || !strings.Contains(result.Stderr, kv) || !strings.Contains(result.Stderr, vk) {
			t.Errorf("different headers: %+v", result)
		}
	})
}

func TestAFullStdoutIsAnError(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip(err)
	}
	file := clitest.TempFile(t, "a\t1\n")
	for _, command := range []string{"mrsort", "mrmap -f1", "mrreduce", `mrjoin "$1"`, "mrrun -m cat", "mrtail", "mrsplit --range 1:9 --step 2 >/dev/full #"} {
		result := clitest.Run(t, clitest.Command(t, "bash", "-c", command+` "$1" >/dev/full`, "bash", file), "")
		if result.Status != 2 || !strings.Contains(result.Stderr, "no space left") {
			t.Errorf("%s: %+v", command, result)
		}
	}
}
