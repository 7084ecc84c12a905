//go:build cluster

package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"mrtools/internal/clitest"
	"mrtools/internal/s3test"
)

func TestClusterS3(t *testing.T) {
	s3test.Run(t, func(server *s3test.Server) {
		t.Run("scripts", func(t *testing.T) {
			params := clitest.ScriptParams(t, "testdata/s3")
			setup := params.Setup
			params.Setup = func(env *testscript.Env) error {
				env.Vars = append(env.Vars, server.Env...)
				return setup(env)
			}
			testscript.Run(t, params)
		})
		t.Run("stopped upload", testAStoppedUploadIsAborted)
		t.Run("stopped directory", testAStoppedDirectoryKeepsTheOldParts)
		t.Run("lost uploader", testADirectoryAbortsTheUploadsOfLostHosts)
		t.Run("changed object", testAnObjectThatChangesIsAnError)
		t.Run("broken transfers", testBrokenTransfers)
		t.Run("region", testABucketIsFoundInItsRegion)
		t.Run("quoted credentials", testAServerMayQuoteCredentials)
		t.Run("busy server", testABusyServerIsOutlasted)
		t.Run("public bucket", testAPublicBucketNeedsNoCredentials)
		t.Run("archived object", testAnArchivedObjectIsRefusedAtTheStart)
		t.Run("changed header", testAServerMayChangeAcceptEncoding)
		t.Run("one day", testAQueryOnOneDayFetchesOnlyItsColumns)
		t.Run("lost server", func(t *testing.T) { testALostServerIsAnError(t, server) })
	})
}

// lines returns about so many MiB.
func lines(mebibytes int) string {
	var text strings.Builder
	for i := 0; text.Len() < mebibytes<<20; i++ {
		fmt.Fprintf(&text, "%0127d\n", i)
	}
	return text.String()
}

// ask shows what the bucket holds, without the tools' help.
func ask(t *testing.T, query string) string {
	t.Helper()
	return clitest.Output(t, "", "curl", "-fsS", "--aws-sigv4", "aws:amz:us-east-1:s3", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD",
		"-u", os.Getenv("AWS_ACCESS_KEY_ID")+":"+os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_ENDPOINT_URL")+"/test?"+query)
}

func unfinishedUploads(t *testing.T) int { return strings.Count(ask(t, "uploads="), "<UploadId>") }

func expectContent(t *testing.T, url, want string) {
	t.Helper()
	if got := clitest.Output(t, "", "mrcat", url); got != want {
		t.Errorf("%s has %d bytes that differ from the %d wanted: %.50q", url, len(got), len(want), got)
	}
}

// stops are the ways in which a job can end early. Only after kill -9 may the tidying outlast the tool.
var stops = map[string]func(t *testing.T, r *running){
	"bad input": func(t *testing.T, r *running) {
		r.write(t, strings.Repeat("\n", 9)+"no second field\n")
		r.expectFailure(t, "field")
	},
	"TERM": func(_ *testing.T, r *running) { _, _ = r.Process.Signal(syscall.SIGTERM), r.Wait() },
	"KILL": func(_ *testing.T, r *running) { _, _ = r.Process.Kill(), r.Wait() },
	"TERM to mrcat": func(t *testing.T, r *running) {
		pid := r.server(t)
		_ = syscall.Kill(pid, syscall.SIGTERM)
		await(t, "mrcat to end", func() bool { return syscall.Kill(pid, 0) != nil })
		r.expectFailure(t, "mrcat ended early")
	},
}

func expectTidy(t *testing.T, stop string, isTidy func() bool) {
	t.Helper()
	if stop == "KILL" {
		await(t, "the tidying after KILL", isTidy)
	} else if !isTidy() {
		t.Errorf("%s leaves something behind", stop)
	}
}

func twoFields(mebibytes int) string { return strings.ReplaceAll(lines(mebibytes), "\n", "\tx\n") }

func testAStoppedUploadIsAborted(t *testing.T) {
	const url = "s3://test/stopped"
	clitest.Output(t, "old\n", "mrcat", "-o", url)
	for name, stop := range stops {
		r := start(t, clitest.Command(t, "mrmap", "-f1,2", "-o", url))
		r.write(t, twoFields(10))
		await(t, "the upload to start", func() bool { return unfinishedUploads(t) == 1 })
		stop(t, r)
		expectTidy(t, name, func() bool { return unfinishedUploads(t) == 0 })
		expectContent(t, url, "old\n")
	}
}

func testAStoppedDirectoryKeepsTheOldParts(t *testing.T) {
	const url = "s3://test/stoppedparts"
	clitest.Output(t, "old\n", "mrsplit", "-l1", "-d", url)
	parts := func() int { return strings.Count(ask(t, "list-type=2&prefix=stoppedparts"), "/part-") }
	for _, name := range []string{"TERM", "KILL", "TERM to mrcat", "KILL to both"} {
		cmd, stage := clitest.Command(t, "mrsplit", "-C1M", "-d", url), t.TempDir()
		cmd.Env = append(cmd.Env, "TMPDIR="+stage)
		r := start(t, cmd)
		r.write(t, lines(3)+"more\n")
		await(t, "new parts", func() bool { return parts() == 4 })
		if stop := stops[name]; stop != nil {
			stop(t, r)
			expectTidy(t, name, func() bool {
				staged, _ := os.ReadDir(stage)
				return parts() == 1 && len(staged) == 0
			})
		} else {
			_ = syscall.Kill(r.server(t), syscall.SIGKILL)
			stops["KILL"](t, r)
		}
		expectContent(t, url, "old\n")
		expectContent(t, url+"/part-*", "old\n")
	}
	clitest.Output(t, "new\n", "mrsplit", "-l1", "-d", url)
	expectContent(t, url+"/*", "new\n")
}

func testADirectoryAbortsTheUploadsOfLostHosts(t *testing.T) {
	if os.Getenv("S3_SERVER") == "minio" {
		t.Skip("MinIO lists uploads by a whole key, and not by a prefix")
	}
	for dir, end := range map[string]func(*running){
		"committed": func(r *running) { _, _ = r.stdin.Close(), r.Wait() },
		"aborted":   func(r *running) { stops["TERM"](t, r) },
	} {
		owner := start(t, clitest.Command(t, "mrsplit", "-l1", "-d", "s3://test/"+dir))
		owner.write(t, "a\nb\n")
		var key string
		await(t, "a part", func() bool {
			key = regexp.MustCompile(dir + `/part-[-\w]+`).FindString(ask(t, "list-type=2&prefix="+dir))
			return key != ""
		})
		host := start(t, clitest.Command(t, "mrcat", "-o", "s3://test/"+key+"00"))
		host.write(t, lines(9))
		await(t, "the upload to start", func() bool { return unfinishedUploads(t) == 1 })
		_ = syscall.Kill(host.server(t), syscall.SIGKILL)
		end(owner)
		if unfinishedUploads(t) > 0 {
			t.Errorf("the %s directory leaves the upload", dir)
		}
	}
}

// startReading returns a tool that has found its inputs, and is held up by its output.
func startReading(t *testing.T, operands ...string) *running {
	t.Helper()
	r := start(t, clitest.Command(t, "mrcat", operands...))
	if _, err := r.stdout.Peek(1); err != nil {
		t.Fatal(err, r.stderr.String())
	}
	return r
}

func testAnObjectThatChangesIsAnError(t *testing.T) {
	const url = "s3://test/changing"
	content := lines(40)
	clitest.Output(t, content, "mrcat", "-o", url)
	r := startReading(t, url)
	clitest.Output(t, "1"+content[1:], "mrcat", "-o", url)
	r.expectFailure(t, "mrcat: s3://test/changing: it was replaced or deleted")

	clitest.Output(t, "old\n", "mrsplit", "-l1", "-d", url+"parts")
	r = startReading(t, clitest.TempFile(t, content), url+"parts")
	clitest.Output(t, "new\n", "mrsplit", "-l1", "-d", url+"parts")
	r.expectFailure(t, "it was replaced or deleted")
}

func testALostServerIsAnError(t *testing.T, server *s3test.Server) {
	t.Setenv("AWS_MAX_ATTEMPTS", "1")
	const url = "s3://test/lost"
	content := lines(40)
	clitest.Output(t, content, "mrcat", "-o", url)
	clitest.Output(t, "old\n", "mrsplit", "-l1", "-d", url+"parts")
	reader := startReading(t, url)
	writer := start(t, clitest.Command(t, "mrcat", "-o", url))
	writer.write(t, lines(9))
	await(t, "the upload to start", func() bool { return unfinishedUploads(t) == 1 })
	splitter := start(t, clitest.Command(t, "mrsplit", "-l1", "-d", url+"parts"))
	splitter.write(t, "a\nb\n")
	await(t, "a new part", func() bool { return strings.Count(ask(t, "list-type=2&prefix=lostparts"), "/part-") == 2 })

	server.Kill()
	for _, r := range []*running{reader, writer, splitter} {
		r.expectFailure(t, url)
	}
	server.Restart()
	expectContent(t, url, content)
	expectContent(t, url+"parts", "old\n")
}
