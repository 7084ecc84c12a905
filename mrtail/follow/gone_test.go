package follow

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"mrtools/internal/input"
	"mrtools/internal/record"
	"mrtools/internal/sealed"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func goneSource(path string, offset int64) []*Source {
	return []*Source{{Path: sealed.Text(path), Cursors: []Cursor{{Mark: Mark{Offset: offset}, Role: roleLive}}}}
}

// offsetOf reads the file anew. It returns -1 for a path that is not in it.
func offsetOf(t *testing.T, file, path string) int64 {
	t.Helper()
	s, err := (&goneSources{path: file}).recall(path)
	must(t, err)
	if s == nil {
		return -1
	}
	return s.Cursors[0].Offset
}

func TestGoneFileSurvivesACutAtAnyByteAndNoticesDamage(t *testing.T) {
	file := filepath.Join(t.TempDir(), "gone")
	g := &goneSources{path: file}
	must(t, g.add(goneSource("/a", 1)))
	committed, err := os.ReadFile(file)
	must(t, err)
	must(t, g.add(goneSource("/b", 2)))
	whole, err := os.ReadFile(file)
	must(t, err)
	for cut := len(committed); cut < len(whole); cut += 7 {
		must(t, os.WriteFile(file, whole[:cut], 0o666))
		must(t, g.add(goneSource("/b", 3)))
		if a, b := offsetOf(t, file, "/a"), offsetOf(t, file, "/b"); a != 1 || b != 3 {
			t.Fatalf("after a cut at %d the offsets are %d and %d", cut, a, b)
		}
	}
	must(t, os.WriteFile(file, bytes.Replace(whole, []byte(`"offset":2`), []byte(`"offset":7`), 1), 0o666))
	if s, err := (&goneSources{path: file}).recall("/b"); err == nil {
		t.Errorf("a damaged line gave %+v", s)
	}
}

// What version 1 stored must open in every later release. Never make this line anew.
const storedGoneLine = `c8e4313b604c1de2 %012d mrtail-gone 1 c092678b25c13ea7	{"name":"app.log","path":"/srv/app.log","cursors":[{"offset":8,"head":11112400432662453349,"tail":11112400432662453349,"role":"live","path":"/srv/app.log","birth":1798778681683097026,"stamp":{"inode":2,"size":8,"modified":1798778681684783511}}],"since":1798778681698200843,"horizon":1798778681684783512}`

func TestGoneSourcesAreKeptForAWeek(t *testing.T) {
	file := filepath.Join(t.TempDir(), "gone")
	for days, want := range map[int]int64{6: 8, 9: -1} {
		must(t, os.WriteFile(file, fmt.Appendf(nil, storedGoneLine+"\n", time.Now().AddDate(0, 0, -days).Unix()), 0o666))
		must(t, (&goneSources{path: file}).add(goneSource("/b", 2)))
		data, err := os.ReadFile(file)
		must(t, err)
		if got := offsetOf(t, file, "/srv/app.log"); got != want || bytes.Contains(data, []byte("app.log")) != (want >= 0) || offsetOf(t, file, "/b") != 2 {
			t.Errorf("after %d days the offset is %d, and the file has %s", days, got, data)
		}
	}
}

func TestFilesThatCameAndWentLeaveLittleBehind(t *testing.T) {
	dir := t.TempDir()
	c := &consumer{reader: New([]string{dir + "/*"}, Position{}, Options{Input: input.Options{Format: record.TSV}, Patient: true})}
	defer c.reader.Close()
	const rounds, files = 4, 200
	for round := range rounds {
		for _, change := range []func(string) error{func(path string) error { return os.WriteFile(path, []byte("x\n"), 0o666) }, os.Remove} {
			for i := range files {
				must(t, change(filepath.Join(dir, "job-"+strconv.Itoa(round*files+i))))
			}
			_, err := c.reader.Poll(c)
			must(t, err)
		}
	}
	r := c.reader
	position, _ := r.Position()
	if kept := max(len(position.Sources), len(r.sources), len(r.byPath), len(r.byInode), len(r.active)); kept > mostLingering || c.Len() != 2*rounds*files {
		t.Errorf("it read %d bytes, and keeps %d sources", c.Len(), kept)
	}
}
