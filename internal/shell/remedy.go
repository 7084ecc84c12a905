package shell

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// remedy returns what would mend the command's failure, or "" if the cause is not known.
func (c Command) remedy(status int) string {
	switch {
	case status == 1 && hasUntestedGrep(c.Text):
		return "grep exits with 1 when it finds nothing; if that happened and is fine, write { grep PATTERN || [ $? = 1 ]; }"
	case status == 141 && regexp.MustCompile(`\|\s*head( +(-n *|-)\d+)? *($|[|;&)}>\n])`).MatchString(c.Text):
		return "head stopped reading early; write sed -n 1,10p in place of head -n 10"
	case status == 141 && strings.Contains(c.Text, "|"):
		return "if a command of the pipeline stops reading early on purpose, write it as { COMMAND; cat >/dev/null; }"
	case status == 126 || status == 127:
		for _, word := range regexp.MustCompile(`(?:^|[|;&({\n])\s*(?:\w+=\S*\s+)*([\w./+-]+)`).FindAllStringSubmatch(c.Text, -1) {
			if remedy := c.programRemedy(word[1], status); remedy != "" {
				return remedy
			}
		}
	}
	return ""
}

// hasUntestedGrep reports whether a command starts a grep whose status no || follows.
func hasUntestedGrep(text string) bool {
	greps := regexp.MustCompile(`(?:^|[|;&({\n])\s*(?:\w+=\S*\s+)*[efz]?grep\s(?:'[^']*'|"[^"]*"|[^|;&\n])*(\|\|)?`)
	return slices.ContainsFunc(greps.FindAllStringSubmatch(text, -1), func(grep []string) bool { return grep[1] == "" })
}

// programRemedy says why bash could not run a file that is there.
func (c Command) programRemedy(name string, status int) string {
	path := name
	if !filepath.IsAbs(name) {
		path = filepath.Join(c.Dir, name)
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	first, _, _ := bytes.Cut(readStart(path), []byte("\n"))
	interpreter, isScript := strings.CutPrefix(string(first), "#!")
	executable := info.Mode()&0o111 != 0
	switch {
	case !strings.Contains(name, "/"):
		if status == 127 && (executable || isScript) {
			return fmt.Sprintf("bash looks for %s only on PATH; write ./%[1]s", name)
		}
	case !executable:
		return "make the program executable, with chmod +x " + name
	case strings.HasSuffix(interpreter, "\r") && isScript:
		return fmt.Sprintf(`%s has Windows line ends; remove them with perl -pi -e 's/\r$//' %[1]s`, name)
	case unix.Access(path, unix.X_OK) != nil && isScript:
		return fmt.Sprintf("%s may not be executed where it lies, as under the mount option noexec; write %s %[1]s", name, strings.TrimSpace(interpreter))
	}
	return ""
}

// readStart returns as much as the kernel reads of a #! line, or less if the file cannot be read.
func readStart(path string) []byte {
	start := make([]byte, 256)
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close() //nolint:errcheck // it is only read
	n, _ := file.Read(start)
	return start[:n]
}
