package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"mrtools/internal/clitest"
	"mrtools/internal/s3test"
)

// runScripts also puts testdata/bin on the scripts' PATH, and gives the hosts of its stand-in for ssh a home.
func runScripts(t *testing.T, dir string, variables ...string) {
	t.Helper()
	params, bin := clitest.ScriptParams(t, dir), filepath.Join(clitest.Root(t), "cmd/mrrun/testdata/bin")
	setUp, home := params.Setup, t.TempDir()
	params.Setup = func(env *testscript.Env) error {
		err := setUp(env)
		env.Vars = append(append(env.Vars, variables...), "PATH="+bin+":"+clitest.Bin(t)+":"+os.Getenv("PATH"), "HOME="+home)
		return err
	}
	testscript.Run(t, params)
}

func TestScripts(t *testing.T) { runScripts(t, "testdata") }

func TestObjects(t *testing.T) {
	s3test.Run(t, func(server *s3test.Server) { runScripts(t, "testdata/objects", server.Env...) })
}
