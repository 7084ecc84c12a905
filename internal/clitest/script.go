package clitest

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// Scripts runs the testscript files in testdata. They have these further commands:
//
//	status N PROGRAM ARG...   exec, expecting exit status N
//	sh 'TEXT'                 exec TEXT under bash -e -o pipefail
//	write FILE 'TEXT'         write TEXT, with Go's escapes such as \t, \r and \xff
//	is FILE 'TEXT'            FILE, stdout or stderr must be TEXT, with the same escapes
//	need PROGRAM...           as Need
func Scripts(t *testing.T) {
	t.Helper()
	testscript.Run(t, ScriptParams(t, "testdata"))
}

// ScriptParams is the set-up behind Scripts, for tests that add to it.
func ScriptParams(t *testing.T, dir string) testscript.Params {
	t.Helper()
	variables := append(Env(t), "ROOT="+Root(t))
	return testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, variables...)
			env.Values[testKey{}] = env.T()
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": positive(2, expectStatus),
			"sh": positive(1, func(ts *testscript.TestScript, args []string) {
				ts.Check(ts.Exec("bash", append([]string{"-e", "-o", "pipefail", "-c"}, args...)...))
			}),
			"write": positive(2, func(ts *testscript.TestScript, args []string) {
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(unescape(ts, args[1])), 0o666))
			}),
			"is": positive(2, func(ts *testscript.TestScript, args []string) {
				if got, want := ts.ReadFile(args[0]), unescape(ts, args[1]); got != want {
					ts.Fatalf("%s is %q, want %q", args[0], got, want)
				}
			}),
			"need": positive(1, needPrograms),
		},
	}
}

func positive(leastArgs int, run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < leastArgs {
			ts.Fatalf("this command takes %d arguments and no !", leastArgs)
		}
		run(ts, args)
	}
}

func expectStatus(ts *testscript.TestScript, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func needPrograms(ts *testscript.TestScript, programs []string) {
	t, _ := ts.Value(testKey{}).(testing.TB)
	Need(t, programs...)
}

type testKey struct{}

func unescape(ts *testscript.TestScript, text string) string {
	plain, err := strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`)
	ts.Check(err)
	return plain
}
