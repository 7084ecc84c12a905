package cmd

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"mrtools/internal/clitest"
)

func TestScripts(t *testing.T) {
	params := clitest.ScriptParams(t, "testdata")
	params.Condition = func(name string) (bool, error) { return name == "entry" && clitest.SeesClosedDescriptors(), nil }
	testscript.Run(t, params)
}
