package driver

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/spool"
)

// openStored resumes from a stored journal, as a job with its fingerprint would.
func openStored(t *testing.T, version string) (*journal, *spool.File) {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, ".out.mrrun"), os.DirFS("testdata/journal-"+version)); err != nil {
		t.Fatal(err)
	}
	j, err := openJournal(filepath.Join(dir, "out"), true)
	if err != nil {
		t.Fatal(err)
	}
	outputs, err := j.begin(fingerprint{Job: "0402a5f87bd00ff9efca15c36efe3c19f6e937f62597d938f2f1f3c6a517c3e2"}, true)
	if err != nil {
		t.Fatal(err)
	}
	return j, outputs
}

func TestStoredJournalOpens(t *testing.T) {
	j, outputs := openStored(t, "v2")
	kept := j.find(&job.Task{Kind: job.Each, Lineage: []int{1}, Line: []byte("a")})
	if kept == nil || j.token != "5YVROCSCTV6VJ3PBH2WGCTZJ7X" {
		t.Fatalf("found %v under the token %s", kept, j.token)
	}
	if output, err := io.ReadAll(outputs.Reader(append(kept.Extents, kept.Spawned...))); err != nil || string(output) != "a\nz\n" {
		t.Errorf("the task wrote and spawned %q: %v", output, err)
	}
	if j.find(&job.Task{Kind: job.Each, Lineage: []int{2}, Line: []byte("changed")}) != nil {
		t.Error("a task was taken for another with the same number")
	}
}

func TestAnotherReleaseStartsAfresh(t *testing.T) {
	if j, _ := openStored(t, "v1"); len(j.kept) > 0 {
		t.Errorf("kept %v", j.kept)
	}
}
