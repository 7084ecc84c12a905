package examples

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"mrtools/internal/clitest"
)

// standIn takes the place of ssh. Each host is a shell on this machine, which notes its process ID.
const standIn = `#!/bin/sh
for word; do case $word in h[0-9]) host=$word ;; esac; done
[ ! -e "$HOME/$host.dead" ] || exit 255
echo $$ >"$HOME/$host.pid"
exec /bin/sh
`

const shards = 4

// sharding is a log, the directory of sharded.sh, and its hosts.
type sharding struct {
	*testing.T
	dir    string
	rng    *rand.Rand
	events strings.Builder
}

func (s *sharding) path(name string) string { return filepath.Join(s.dir, name) }

func (s *sharding) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *sharding) await(what string, happened func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatal("waited in vain for " + what)
		}
	}
}

func (s *sharding) count(pattern string) int {
	found, _ := filepath.Glob(s.path(pattern))
	return len(found)
}

func (s *sharding) setHosts(hosts ...string) {
	s.must(os.WriteFile(s.path("hosts.new"), []byte(strings.Join(hosts, "\n")+"\n"), 0o666))
	s.must(os.Rename(s.path("hosts.new"), s.path("hosts")))
}

// kill ends a host's worker if it has one, and keeps it from coming back.
func (s *sharding) kill(host string) {
	s.must(os.WriteFile(s.path(host+".dead"), nil, 0o666))
	text, _ := os.ReadFile(s.path(host + ".pid"))
	if pid, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// tick adds events, runs the script while meanwhile does, and compares the results with those of one batch job.
func (s *sharding) tick(events int, meanwhile func(ended func() bool)) (stderr string) {
	s.Helper()
	var lines strings.Builder
	for range events {
		fmt.Fprintf(&lines, "user%d\tclick\n", s.rng.IntN(1+s.rng.IntN(20_000)))
	}
	s.events.WriteString(lines.String())
	clitest.Output(s.T, lines.String(), "mrsplit", "--append", s.path("log"), "-n", strconv.Itoa(shards), "-k", "1")
	stale, _ := filepath.Glob(s.path("*.pid"))
	for _, path := range stale {
		s.must(os.Remove(path))
	}

	cmd := clitest.Command(s.T, script(s.T, "sharded.sh"), s.path("shared"), s.path("log"))
	cmd.Env = append(cmd.Env, "HOME="+s.dir, "XDG_CACHE_HOME=", "HOSTS=@"+s.path("hosts"), "SSH="+s.path("ssh"), "RETRY_DELAY=200ms")
	done := make(chan clitest.Result, 1)
	go func() { done <- clitest.Run(s.T, cmd, "") }()
	meanwhile(func() bool { return len(done) > 0 })
	result := <-done
	if want := clitest.Output(s.T, s.events.String(), "mrreduce", "-k1", "--top", "10"); result.Status != 0 || result.Stdout != want {
		s.Fatalf("got %+v, want\n%s", result, want)
	}
	totals, _ := filepath.Glob(s.path("shared/*.totals"))
	clitest.Expect(s.T, clitest.Output(s.T, s.events.String(), "mrreduce", "-k1"), "", "mrreduce", append([]string{"-k2", "-a", "max:3"}, totals...)...)
	return result.Stderr
}

func TestShardedEqualsTheBatchAnswer(t *testing.T) {
	t.Parallel()
	s := &sharding{T: t, dir: t.TempDir(), rng: rand.New(rand.NewPCG(1, 1))}
	s.must(os.WriteFile(s.path("ssh"), []byte(standIn), 0o777))
	s.must(os.Mkdir(s.path("shared"), 0o777))

	// Locks on the outputs hold every task up, until a new host has joined and all the others have died.
	var locks []*flock.Flock
	for shard := range shards {
		locks = append(locks, flock.New(s.path(fmt.Sprintf("shared/p%d.totals", shard))))
		s.must(locks[shard].Lock())
	}
	s.setHosts("2/h1", "2/h2")
	said := s.tick(20_000, func(func() bool) {
		s.await("the tasks", func() bool { return s.count("shared/p*/checkpoint") == shards })
		s.setHosts("2/h1", "2/h2", "2/h3")
		s.await("the new host", func() bool { return s.count("h3.pid") == 1 })
		s.kill("h1")
		s.kill("h2")
		for _, lock := range locks {
			s.must(lock.Unlock())
		}
	})
	if !strings.Contains(said, "h1") || !strings.Contains(said, "h2") {
		t.Errorf("the lost hosts are not reported: %s", said)
	}

	// Between ticks, one host joins and one dies.
	s.setHosts("2/h1", "2/h3", "2/h4")
	s.must(os.WriteFile(s.path("h3.dead"), nil, 0o666))
	s.tick(20_000, func(func() bool) {})

	// A host dies while batches are running.
	for _, host := range []string{"h5", "h6"} {
		s.setHosts("1/h4", "3/"+host)
		s.tick(100_000, func(ended func() bool) {
			s.await("two batches", func() bool { return s.count("shared/p*/batch") >= 2 || ended() })
			if !ended() {
				s.kill(host)
			}
		})
	}
}
