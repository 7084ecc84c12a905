// Package sources tests the ready sources for mrtail --source, against real servers.
package sources

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"mrtools/internal/clitest"
)

func sourcesDir(t *testing.T) string { return filepath.Join(clitest.Root(t), "scripts", "sources") }

// findServer returns a program that Debian keeps off the PATH, or else its bare name.
func findServer(name string) string {
	for _, dir := range []string{"/usr/lib/postgresql/*/bin", "/lib/systemd", "/usr/sbin"} {
		if found, _ := filepath.Glob(filepath.Join(dir, name)); len(found) > 0 {
			return found[len(found)-1]
		}
	}
	return name
}

func TestScripts(t *testing.T) {
	t.Parallel()
	params := clitest.ScriptParams(t, "testdata")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		err := setup(env)
		env.Setenv("PATH", sourcesDir(t)+":"+env.Getenv("PATH"))
		env.Setenv("JOURNAL_REMOTE", findServer("systemd-journal-remote"))
		return err
	}
	testscript.Run(t, params)
}
