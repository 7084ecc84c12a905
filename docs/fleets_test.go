//go:build cluster

package docs

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"mrtools/internal/clitest"
	"mrtools/internal/clustertest"
)

// webHosts is a cluster on which the sh blocks of fleets.md run as they are written.
type webHosts struct {
	*clustertest.Cluster
	t     *testing.T
	names []string
}

func newWebHosts(t *testing.T) *webHosts {
	t.Helper()
	w := &webHosts{clustertest.Up(t), t, strings.Split(clustertest.Hosts, ",")}
	ssh, _ := exec.LookPath("ssh")
	w.write("ssh", fmt.Sprintf("#!/bin/sh\nexec %s -F %s/ssh_config \"$@\"\n", ssh, w.Dir))
	w.write("web.txt", strings.Join(w.names, "\n")+"\n")
	for _, host := range w.names { // each has mounts of its own
		w.Do("on", host, "sh", "-ec", "mount -t tmpfs logs /var/log; mkdir /var/log/nginx")
	}
	return w
}

func (w *webHosts) write(name, text string) {
	if err := os.WriteFile(filepath.Join(w.Work, name), []byte(text), 0o777); err != nil {
		w.t.Fatal(err)
	}
}

// serve logs n requests for /n on each host, for each n up to 12.
func (w *webHosts) serve(at time.Time, status int) {
	var lines strings.Builder
	for n := range 13 {
		lines.WriteString(strings.Repeat(fmt.Sprintf("192.0.2.1 - - [%s] \"GET /%d HTTP/1.1\" %d 5\n", at.Format("02/Jan/2006:15:04:05 -0700"), n, status), n))
	}
	for _, host := range w.names {
		w.Do("on", host, "sh", "-c", `printf %s "$0" >>/var/log/nginx/access.log`, lines.String())
	}
}

func (w *webHosts) rotate() {
	for _, host := range w.names {
		w.Do("on", host, "sh", "-ec", "cd /var/log/nginx; mv access.log access.log.1; : >access.log; gzip access.log.1")
	}
}

// topTen returns the rows for ten paths that have been served on so many hosts.
func topTen(format string, hosts int) (rows string) {
	for n := 12; n > 2; n-- {
		rows += fmt.Sprintf(format, n, n*hosts)
	}
	return rows
}

// example returns the block that starts with a tool's name.
func (w *webHosts) example(tool string) *exec.Cmd {
	block := regexp.MustCompile("(?ms)^```sh\n(" + tool + " .*?)^```$").FindStringSubmatch(read(w.t, "fleets.md"))
	if block == nil {
		w.t.Fatalf("fleets.md has no example of %s", tool)
	}
	return w.Command("bash", "-c", "PATH=$PWD:$PATH; exec "+block[1])
}

func TestClusterFirstQuestion(t *testing.T) {
	t.Parallel()
	w, now := newWebHosts(t), time.Now()
	w.serve(now.Add(-time.Hour), 500)
	w.serve(now, 502)
	w.rotate()
	w.serve(now, 200)
	if got := clitest.Run(t, w.example("mrrun"), ""); got != (clitest.Result{Stdout: topTen("/%d\t%d\n", 3)}) {
		t.Errorf("got %+v", got)
	}
	w.Do("crash", "h2")
	if got := clitest.Run(t, w.example("mrrun"), ""); got.Stdout != topTen("/%d\t%d\n", 2) || got.Status != 2 || !strings.Contains(got.Stderr, "h2") {
		t.Errorf("without h2, got %+v", got)
	}
}

func TestClusterLiveTopTen(t *testing.T) {
	t.Parallel()
	w, minute := newWebHosts(t), time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	w.serve(minute, 200)
	w.serve(minute.Add(90*time.Second), 200)
	live := w.example("mrtail")
	live.Stderr = os.Stderr
	if err := live.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = live.Process.Signal(os.Interrupt), live.Wait() }()
	want := ""
	for i := range 2 {
		want += topTen(minute.Add(time.Duration(i)*time.Minute).Format(time.RFC3339)+"\t/%d\t%d\tontime\n", 3)
		var got []byte
		for deadline := time.Now().Add(time.Minute); len(got) < len(want) && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
			got, _ = os.ReadFile(filepath.Join(w.Work, "top.tsv"))
		}
		if string(got) != want {
			t.Fatalf("top.tsv has:\n%swant:\n%s", got, want)
		}
		if i == 0 {
			w.rotate()
			w.serve(minute.Add(150*time.Second), 200)
		}
	}
}
