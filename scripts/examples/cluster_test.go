//go:build cluster

package examples

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mrtools/internal/clustertest"
)

// h2 crashes as the first batch's tasks run on it, and is down for the other batches.
func TestClusterTrendingSurvivesALostHost(t *testing.T) {
	c := clustertest.Up(t)
	messages, log := chat(30_000)
	if err := os.WriteFile(filepath.Join(c.Work, "chat.log"), []byte(log), 0o666); err != nil {
		t.Fatal(err)
	}
	c.Env = append(c.Env, "HOSTS="+clustertest.Hosts, "SSH="+c.SSH(), "BLOCK=2K")
	cmd := c.Command(script(t, "trending-hosts.sh"), "state", "out", "--max-batch=400K", "chat.log")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	c.Do("on", "h2", "timeout", "60", "sh", "-c", "until pgrep -x mrreduce; do :; done")
	c.Do("crash", "h2")
	if err := cmd.Wait(); err != nil || !strings.Contains(stderr.String(), "h2") {
		t.Fatalf("want success, and a warning about h2: %v: %s", err, stderr.String())
	}
	t.Log(stderr.String())
	expectFile(t, filepath.Join(c.Work, "out"), trends(messages))
}
