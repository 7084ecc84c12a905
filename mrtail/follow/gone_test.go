package follow

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"mrtools/internal/input"
	"mrtools/internal/record"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// What version 1 stored must open in every later release. Never make this line anew.
const storedGoneLine = `c8e4313b604c1de2 %012d mrtail-gone 1 c092678b25c13ea7	{"name":"app.log","path":"/srv/app.log","cursors":[{"offset":8,"head":11112400432662453349,"tail":11112400432662453349,"role":"live","path":"/srv/app.log","birth":1798778681683097026,"stamp":{"inode":2,"size":8,"modified":1798778681684783511}}],"since":1798778681698200843,"horizon":1798778681684783512}`

func TestTheGoneFileOfVersion2IsTakenOver(t *testing.T) {
	lineOf := func(days int) []byte {
		return fmt.Appendf(nil, storedGoneLine+"\n", time.Now().AddDate(0, 0, -days).Unix())
	}
	recall := func(data []byte) *Source {
		var p Position
		must(t, p.AddGoneFile(data))
		return (&goneCursors{packed: p.Gone}).recall("/srv/app.log")
	}
	want := Cursor{
		Mark: Mark{8, 11112400432662453349, 11112400432662453349}, Role: roleLive, Path: "/srv/app.log",
		Birth: 1798778681683097026, Stamp: Stamp{2, 8, 1798778681684783511},
	}
	for cut := 0; cut < len(lineOf(1)); cut += 7 {
		if s := recall(append(lineOf(6), lineOf(1)[:cut]...)); s == nil || len(s.Cursors) != 1 || s.Cursors[0] != want {
			t.Fatalf("with %d bytes of another line: got %+v", cut, s)
		}
	}
	if s := recall(lineOf(9)); s != nil {
		t.Errorf("after nine days: got %+v", s)
	}
	if err := new(Position).AddGoneFile(bytes.Replace(lineOf(1), []byte(`"offset":8`), []byte(`"offset":7`), 1)); err == nil {
		t.Error("a damaged line was accepted")
	}
}

// What version 3 stored must open in every later release. Never make this anew.
const storedGoneCursor = `"ONcMJa2LFw79ADlrAAAAAAEAAAAAAAAABgAAAAAAAACgUJRwFYK4maBQlHAVgriZSgAAAAAAAAAGAAAAAAAAAHLdmOUf+PYYct2Y5R/49hg="`

func TestAStoredGoneCursorOpens(t *testing.T) {
	g := &goneCursors{}
	must(t, json.Unmarshal([]byte(storedGoneCursor), &g.packed))
	binary.LittleEndian.PutUint64(g.packed[8:], uint64(time.Now().Unix()))
	want := Cursor{
		Mark: Mark{6, 11076746312112427168, 11076746312112427168}, Role: roleLive, Path: "/srv/v3/job-c.log",
		Birth: 1798897917060767090, Stamp: Stamp{74, 6, 1798897917060767090},
	}
	if s := g.recall(string(want.Path)); s == nil || !slices.Equal(s.Cursors, []Cursor{want}) {
		t.Errorf("got %+v", s)
	}
}

func TestGoneCursorsAreKeptForAWeek(t *testing.T) {
	s := &Source{Path: "/a"}
	c := Cursor{Mark: Mark{1, 2, 3}, Role: roleSkipped, Birth: 4, Stamp: Stamp{5, 6, 7}, Compressed: true, Superseded: true, remembered: true}
	for days, want := range map[int][]Cursor{6: {c}, 8: nil} {
		g := &goneCursors{packed: packCursor(s, c, time.Now().AddDate(0, 0, -days)).appendTo(nil)}
		if got := g.of(s); !slices.Equal(got, want) {
			t.Errorf("after %d days: got %+v", days, got)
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
