package follow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"mrtools/internal/sealed"
)

// memoryText is the text of a file that exists only in a test's table.
type memoryText string

func (t memoryText) end(limit int64) Mark {
	mark, _ := (&content{ReaderAt: strings.NewReader(string(t)), size: int64(len(t))}).endMark(limit)
	return mark
}

func (t memoryText) holds(mark Mark) bool { return t.end(mark.Offset) == mark }

func (t memoryText) lines(offset int64) int { return strings.Count(string(t[:offset]), "\n") }

func (memoryText) fault() error { return nil }

// sketch is a file. Its times are seconds from the source's first poll.
type sketch struct {
	name, text    string
	inode         uint64
	born, written int64
}

var epoch = time.Date(2026, 3, 1, 0, 0, 0, 1, time.UTC)

func (s sketch) entry() *entry {
	at := func(second int64) int64 { return epoch.UnixNano() + second*int64(time.Second) }
	parsed := parseName(s.name, nil)
	return &entry{
		listedFile: listedFile{path: s.name, pattern: parsed.pattern, serial: parsed.serial, usual: usualBases(s.name) != nil, isOrderedByName: true},
		text:       memoryText(s.text), compressed: isNamedCompressed(s.name),
		stamp: Stamp{s.inode, int64(len(s.text)), at(s.written)}, birth: at(s.born), changed: at(max(s.born, s.written, 0)),
	}
}

// cursor is at the end of the file.
func (s sketch) cursor() Cursor {
	e := s.entry()
	c := Cursor{Mark: e.end(unknownSize), Role: roleRotated, Path: sealed.Text(s.name), Birth: e.birth, Stamp: e.stamp, Changed: e.changed}
	if s.name == "app.log" {
		c.Role = roleLive
	}
	return c
}

func TestEachFileGetsADecisionAndAReason(t *testing.T) {
	live := sketch{"app.log", "a\n", 1, -9, 1}
	for name, c := range map[string]struct {
		read, files, strays []sketch
		want                string
	}{
		"nothing new": {
			read: []sketch{{"app.log.1", "z\n", 2, -20, -10}, live}, files: []sketch{{"app.log.1", "z\n", 2, -20, -10}, live},
			want: "app.log.1 untouched@2, app.log untouched@2",
		},
		"growth": {read: []sketch{live}, files: []sketch{{"app.log", "a\nb\n", 1, -9, 2}}, want: "app.log live@2"},
		"two renames": {
			read: []sketch{live}, files: []sketch{{"app.log.2", "a\n", 1, -9, 1}, {"app.log.1", "b\n", 2, 2, 3}, {"app.log", "", 3, 4, 4}},
			want: "app.log.2 same-file@2, app.log.1 unseen, app.log unseen",
		},
		"the same line every day": {
			read: []sketch{live}, files: []sketch{{"app.log.2.gz", "a\n", 4, 2, 1}, {"app.log.1.gz", "a\n", 5, 4, 3}, {"app.log", "a\n", 3, 4, 5}},
			want: "app.log.2.gz rotated@2, app.log.1.gz unseen, app.log unseen",
		},
		"copytruncate, before the truncation": {
			read: []sketch{live}, files: []sketch{{"app.log.1", "a\n", 2, 2, 2}, {"app.log", "a\nb\n", 1, -9, 3}},
			want: "app.log.1 repeat, app.log live@2",
		},
		"copytruncate, with a backup": {
			read: []sketch{live}, files: []sketch{{"app.log.20260301", "a\n", 2, 2, 2}, {"app.log.1", "a\nb\n", 3, 4, 4}, {"app.log", "", 1, -9, 4}},
			want: "app.log.20260301 repeat, app.log.1 rotated@2, app.log unseen",
		},
		"a header does not claim what a longer mark fits": {
			read:  []sketch{{"app.log.1", "#\n", 2, -20, -10}, {"app.log", "#\na\n", 1, -9, 1}},
			files: []sketch{{"app.log.1", "#\na\nb\n", 2, -20, 2}, {"app.log", "#\n", 1, -9, 3}},
			want:  "app.log.1 rotated@4, app.log unseen, lost app.log.1 aged-out@2",
		},
		"a header's inode is written over, and the header has moved on": {
			read: []sketch{{"app.log.2.gz", "#\nz\n", 3, -30, -20}, {"app.log.1", "#\n", 2, -20, -10}, {"app.log", "", 1, -9, 1}},
			files: []sketch{
				{"app.log.3", "#\nz\n", 4, 5, 2}, {"app.log.2.gz", "#\n", 3, -30, -10}, {"app.log.1", "#\na\n", 2, -20, 3}, {"app.log", "", 1, -9, 4},
			},
			want: "app.log.3 same-content@4, app.log.2.gz same-time@2, app.log.1 rotated@0, app.log unseen",
		},
		"compression that keeps the time, and that does not": {
			read:  []sketch{{"app.log.2", "y\n", 3, -30, -20}, {"app.log.1", "z\n", 2, -20, -10}, live},
			files: []sketch{{"app.log.2.gz", "y\n", 4, 2, -20}, {"app.log.1.gz", "z\n", 5, 2, 2}, live},
			want:  "app.log.2.gz same-time@2, app.log.1.gz same-content@2, app.log untouched@2",
		},
		"an old name with new lines, and an old file": {
			read: []sketch{live}, files: []sketch{{"app.log-20200101", "x\n", 2, 2, 2}, {"app.log.9", "y\n", 3, 2, -99}, live},
			want: "app.log-20200101 unseen, app.log.9 history, app.log untouched@2",
		},
		"history that has the time of the empty live file": {
			read:  []sketch{{"app.log", "", 1, -9, -1}},
			files: []sketch{{"app.log.2", "z\n", 2, -1, -1}, {"app.log.1", "a\n", 3, 3, 3}, {"app.log", "", 1, -9, 3}},
			want:  "app.log.2 history, app.log.1 rotated@0, app.log unseen",
		},
		"truncation": {read: []sketch{live}, files: []sketch{{"app.log", "b\n", 1, -9, 2}}, want: "app.log unseen, lost app.log truncated@2"},
		"deletion":   {read: []sketch{live}, want: "lost app.log missing@2"},
		"another file that begins with the same header": {
			read:  []sketch{{"app.log.1", "#\nz\n", 2, -20, -10}, {"app.log", "#\n", 1, -9, 1}},
			files: []sketch{{"app.log.1", "#\nz\n", 2, -20, -10}, {"app.log", "#\nc\n", 3, 3, 4}},
			want:  "app.log.1 untouched@4, app.log unseen, lost app.log gone@2",
		},
		"a mirror's longer file": {read: []sketch{live}, files: []sketch{{"app.log", "a\nb\n", 2, 9, 2}}, want: "app.log live@2"},
		"a backup of a file that was deleted": {
			read: []sketch{live}, files: []sketch{{"app.log.bak", "a\n", 2, 2, 2}, {"app.log", "c\n", 3, 4, 4}},
			want: "app.log.bak only-backup@2, app.log unseen",
		},
		"a move, and the reader's own output": {
			read: []sketch{live}, strays: []sketch{{"out", "a\n", 2, 2, 2}, {"yesterday", "a\n", 1, -9, 1}},
			want: "out unrelated, yesterday moved-here@2, lost app.log missing@2",
		},
	} {
		s := &snapshot{since: epoch.UnixNano(), horizon: epoch.UnixNano(), excludes: func(string) bool { return false }}
		var cursors []Cursor
		for _, f := range c.read {
			cursors = append(cursors, f.cursor())
		}
		for _, f := range c.files {
			if s.files = append(s.files, f.entry()); f.name == "app.log" {
				s.live = s.files[len(s.files)-1]
			}
		}
		for _, f := range c.strays {
			s.strays = append(s.strays, f.entry())
		}
		before := slices.Clone(cursors)
		if got := spell(reconcile(cursors, s, epoch.Add(10*time.Second))); got != c.want || !slices.Equal(cursors, before) {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func spell(decisions []decision) string {
	var rows []string
	for _, d := range decisions {
		var path, lost, offset string
		if d.file != nil {
			path = d.file.path
		}
		if d.cursor != nil {
			lost, offset = "lost "+string(d.cursor.Path), fmt.Sprint("@", d.cursor.Offset)
		}
		rows = append(rows, cmp.Or(path, lost)+" "+d.name+offset)
	}
	return strings.Join(rows, ", ")
}
