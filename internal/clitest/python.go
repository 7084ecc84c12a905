package clitest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Python runs a script in an environment of scripts/packages.sh, or else in the system's, if that has the module.
func Python(t testing.TB, module, script string) (stdout string) {
	t.Helper()
	cache, _ := os.UserCacheDir()
	pythons, _ := filepath.Glob(filepath.Join(cache, "mrtools/*/bin/python"))
	for _, python := range append(pythons, "python3") {
		if exec.Command(python, "-c", "import importlib.util as u; exit(not u.find_spec('"+module+"'))").Run() == nil {
			result := Run(t, exec.Command(python, "-c", script), "")
			if result.Status != 0 {
				t.Fatal(result.Stderr)
			}
			return result.Stdout
		}
	}
	Missing(t, "no Python has "+module)
	return ""
}
