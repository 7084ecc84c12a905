// Package s3test gives a test a real S3 server, in a network namespace from which nothing else can be reached.
package s3test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"mrtools/internal/clitest"
)

// Server lasts as long as its test. It has the bucket "test".
type Server struct {
	Env []string // for its clients

	t       testing.TB
	ip, dir string
	wrapper []string
	cmd     *exec.Cmd
}

const insideVariable = "MR_TEST_IN_NAMESPACE"

// Run runs a top-level test again in a process with a network of its own, and there calls test.
// The tools that it starts find the server through the environment.
func Run(t *testing.T, test func(*Server)) {
	t.Helper()
	if os.Getenv(insideVariable) != "" {
		s := Start(t, "127.0.0.1")
		for _, variable := range s.Env {
			name, value, _ := strings.Cut(variable, "=")
			t.Setenv(name, value)
		}
		test(s)
		return
	}
	need(t)
	if exec.Command("unshare", "--map-root-user", "--net", "true").Run() != nil {
		clitest.Missing(t, "this user cannot make a network namespace")
	}
	clitest.Bin(t) // while modules can still be fetched
	_, subtests, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	cmd := exec.Command("unshare", "--map-root-user", "--net", os.Args[0], "-test.v", "-test.run=^"+regexp.QuoteMeta(t.Name())+"$/"+subtests)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), isForCloud), insideVariable+"=1")
	output, err := cmd.CombinedOutput()
	t.Logf("%s", output)
	if err != nil {
		t.Fatal(err)
	}
}

func isForCloud(variable string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
	return strings.HasPrefix(name, "AWS_") || strings.HasSuffix(name, "_PROXY")
}

func need(t testing.TB) {
	t.Helper()
	clitest.Need(t, "unshare", "ip", "curl")
	cache, _ := os.UserCacheDir()
	if _, err := os.Stat(filepath.Join(cache, "mrtools/s3/bin/weed")); err != nil {
		clitest.Need(t, "weed")
	}
}

// Start starts a server at an address of a network namespace. wrapper is the command that enters
// the namespace, if this process is not in it.
func Start(t testing.TB, ip string, wrapper ...string) *Server {
	t.Helper()
	need(t)
	s := &Server{t: t, ip: ip, dir: t.TempDir(), wrapper: wrapper}
	t.Cleanup(s.Kill)
	s.Restart()
	variables, err := os.ReadFile(filepath.Join(s.dir, "env"))
	if err != nil {
		t.Fatal(err)
	}
	s.Env = strings.Fields(string(variables))
	return s
}

// Restart brings the server back after Kill.
func (s *Server) Restart() {
	s.t.Helper()
	ready := filepath.Join(s.dir, "ready")
	_ = os.Remove(ready)
	args := slices.Concat(s.wrapper, []string{filepath.Join(clitest.Root(s.t), "scripts/s3/serve.sh"), s.ip, s.dir})
	s.cmd = exec.Command(args[0], args[1:]...)
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := s.cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if _, err := os.Stat(ready); err == nil {
			return
		}
	}
	log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	s.t.Fatalf("the S3 server did not start: %s", log)
}

// Kill ends the server at once, as a crash would.
func (s *Server) Kill() {
	if s.cmd != nil && s.cmd.Process != nil {
		_ = syscall.Kill(-s.cmd.Process.Pid, syscall.SIGKILL)
		_ = s.cmd.Wait()
	}
	s.cmd = nil
}
