package store

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAStoredManifestOpens(t *testing.T) {
	manifest, err := ReadManifest("testdata/parts-v1")
	want := []Part{{Name: "part-00000.gz"}, {Name: "part-00001", Host: "h1", Path: "/data/job/part-00001", Size: 12}}
	if err != nil || !slices.Equal(manifest.Parts, want) {
		t.Errorf("read %+v, %v", manifest, err)
	}
}

func TestABadManifestIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		``:                                       "damaged",
		`{"format":"mrtools-parts","version":1}`: "damaged",
		`{"format":"mrtools-parts","version":2,"parts":[]}`:                "version 2",
		`{"format":"mrtools-parts","version":1,"parts":[{"name":"../x"}]}`: "not in the directory",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, ManifestName), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadManifest(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", text, err)
		}
		if _, err := CreateDir(dir); err == nil {
			t.Errorf("%s: the directory would be replaced", text)
		}
	}
}
