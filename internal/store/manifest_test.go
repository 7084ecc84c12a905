package store

import (
	"fmt"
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

func TestAStoredTreeOpens(t *testing.T) {
	manifest, err := ReadManifest("testdata/parts-v3")
	if err != nil || !manifest.IsTree() || manifest.Parts[0].Name != "k=a/part-00000.tsv" {
		t.Fatalf("read %+v, %v", manifest, err)
	}
	var read Summer
	_, _ = read.Write([]byte("v\n1\n"))
	if err := manifest.Parts[0].Check("part", read); err != nil {
		t.Error(err)
	}
}

func TestABadManifestIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		``:                                       "damaged",
		`{"format":"mrtools-parts","version":1}`: "damaged",
		`{"format":"mrtools-parts","version":4,"parts":[]}`:                     "version 4",
		`{"format":"mrtools-parts","version":3,"parts":[{"name":"a/../../x"}]}`: "not in the directory",
		`{"format":"mrtools-parts","version":1,"parts":[{"name":"../x"}]}`:      "not in the directory",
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

func TestAStoredManifestChecksItsParts(t *testing.T) {
	manifest, err := ReadManifest("testdata/parts-v2")
	if err != nil || len(manifest.Parts) != 1 {
		t.Fatalf("read %+v, %v", manifest, err)
	}
	for content, fault := range map[string]string{"a\t1\n": "<nil>", "a\t2\n": "checksum", "a\t1": "3 bytes, not 4"} {
		var read Summer
		_, _ = read.Write([]byte(content))
		if err := manifest.Parts[0].Check("part", read); !strings.Contains(fmt.Sprint(err), fault) {
			t.Errorf("%q gave %v", content, err)
		}
	}
}

func FuzzSharesAddUpToTheSum(f *testing.F) {
	f.Add([]byte(strings.Repeat("some bytes\n", 999)), uint16(4000))
	f.Fuzz(func(t *testing.T, data []byte, at uint16) {
		cut := min(int(at), len(data))
		var whole, shares Summer
		_, _ = whole.Write(data)
		shares.Add(SumAt(data[cut:], 0))
		shares.Add(SumAt(data[:cut], int64(len(data)-cut)))
		if shares != whole {
			t.Errorf("got %v, want %v", shares, whole)
		}
	})
}
