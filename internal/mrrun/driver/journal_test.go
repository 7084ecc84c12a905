package driver

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mrtools/internal/launch"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/spool"
)

// openStored resumes from the stored journal, after edit has seen its text, as a job with its fingerprint would.
func openStored(t *testing.T, edit *strings.Replacer) (*journal, *spool.File) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), ".out.mrrun")
	if err := os.CopyFS(dir, os.DirFS("testdata/journal-v2")); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(dir, "journal"))
	files := new(watcher)
	if err = cmp.Or(err, os.WriteFile(filepath.Join(dir, "journal"), []byte(edit.Replace(string(text))), 0o600),
		files.save(t.Context(), watchList{}, filepath.Join(dir, "watched"))); err != nil {
		t.Fatal(err)
	}
	j, err := openJournal(filepath.Join(dir, "../out"), true)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = j.listing.Wait() })
	current := fingerprint{Job: "0402a5f87bd00ff9efca15c36efe3c19f6e937f62597d938f2f1f3c6a517c3e2"}
	change := j.dropStale(current, files)
	outputs, err := j.begin(current, files, true)
	if err = cmp.Or(change, err); err != nil {
		t.Fatal(err)
	}
	return j, outputs
}

func TestStoredJournalOpens(t *testing.T) {
	j, outputs := openStored(t, strings.NewReplacer())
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

// The journal differs from one that opens in nothing but its version.
func TestAnotherReleaseStartsAfresh(t *testing.T) {
	for _, version := range []string{"1", "3"} {
		if j, _ := openStored(t, strings.NewReplacer(`"version":2`, `"version":`+version)); len(j.kept) > 0 {
			t.Errorf("of version %s, kept %v", version, j.kept)
		}
	}
}

func TestFingerprintTellsReleasesApart(t *testing.T) {
	of := func(version string) fingerprint {
		r := &run{Job: &job.Job{Options: job.Options{Version: version}}, files: new(launch.Bundle)}
		made, err := r.fingerprint(nil)
		if err != nil {
			t.Fatal(err)
		}
		return made
	}
	if first, again := of("1.0.0"), of("1.0.0"); first != again || first == of("1.0.1") {
		t.Error("the fingerprint does not follow the release")
	}
}
