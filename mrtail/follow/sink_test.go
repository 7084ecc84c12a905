package follow

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mrtools/internal/codec"
	"mrtools/internal/input"
	"mrtools/internal/record"
)

// describer prints what it is told of each piece before the lines.
type describer struct{ consumer }

func (d *describer) Begin(p Piece) error {
	head, err := p.Head(1)
	_, _ = fmt.Fprintf(d, "[%s %d %d %d %s %t %q]", filepath.Base(p.File), p.Offset, p.Line, p.Title, p.Header.HeaderLine, p.Marked, head)
	return err
}

func TestPiecesSayWhereTheirLinesAre(t *testing.T) {
	path := filepath.Join(t.TempDir(), "app.log")
	r := New([]string{path}, Position{}, Options{
		Input: input.Options{Format: record.TSV, Header: true, Skip: 1}, Start: Start{Lines: 1}, Numbered: true,
	})
	expect := func(want string) {
		t.Helper()
		d := &describer{}
		if _, err := r.Poll(d); err != nil || d.String() != want {
			t.Fatalf("got %q, %v; want %q", d.String(), err, want)
		}
	}
	const first = byteOrderMark + "title\r\nk\r\n1\r\n2\r\n"
	must(t, os.WriteFile(path, []byte(first), 0o666))
	expect("[app.log 16 3 2 k true \"title\\n\"]2\n")

	must(t, os.WriteFile(path+".1.gz", codec.Gzip.AppendMember(nil, []byte(first+"3\r\n")), 0o666))
	must(t, os.WriteFile(path, []byte("\xff\xfe"+strings.Join(strings.Split("t\nj\n4\n", ""), "\x00")+"\x00"), 0o666))
	expect("[app.log.1.gz 19 4 2 k true \"title\\n\"]3\n[app.log 4 2 2 j true \"t\\n\"]4\n")

	must(t, os.Rename(path, path+".0"))
	must(t, os.WriteFile(path, []byte("t\nk\n5\n"), 0o666))
	expect("[app.log 4 2 2 k false \"t\\n\"]5\n")
}
