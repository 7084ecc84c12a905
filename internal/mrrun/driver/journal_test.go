package driver

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"mrtools/internal/mrrun/job"
)

func TestStoredJournalOpens(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, ".out.mrrun"), os.DirFS("testdata/journal-v1")); err != nil {
		t.Fatal(err)
	}
	j, err := openJournal(filepath.Join(dir, "out"), true)
	if err != nil {
		t.Fatal(err)
	}
	outputs, err := j.begin("0402a5f87bd00ff9efca15c36efe3c19f6e937f62597d938f2f1f3c6a517c3e2", true)
	if err != nil {
		t.Fatal(err)
	}
	j.verify(outputs)
	kept := j.find(&job.Task{Kind: job.Each, Lineage: []int{1}, Line: []byte("a")})
	if kept == nil || j.token != "5YVROCSCTV6VJ3PBH2WGCTZJ7X" {
		t.Fatalf("found %v under the token %s", kept, j.token)
	}
	if output, err := io.ReadAll(outputs.Reader(kept.Extents)); err != nil || string(output) != "a\n" || string(kept.Result.Spawned) != "z\n" {
		t.Errorf("the task wrote %q and spawned %q: %v", output, kept.Result.Spawned, err)
	}
	if j.find(&job.Task{Kind: job.Each, Lineage: []int{2}, Line: []byte("changed")}) != nil {
		t.Error("a task was taken for another with the same number")
	}
}
