package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"mrtools/internal/clitest"
	"mrtools/internal/codec"
	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

var tsv = Options{Format: record.TSV}

// listing returns every line after its number, and checks what blocks promise.
func listing(t *testing.T, r *Reader) (string, error) {
	t.Helper()
	var text strings.Builder
	err := pipeline.Each(r, 3, func(block *record.Block) error {
		if len(block.Data) > 0 && cap(block.Data)-len(block.Data) < memory.Padding {
			t.Errorf("block %d has no padding", block.Seq)
		}
		row := 0
		for line := range bytes.Lines(block.Data) {
			_, number := block.Place(row)
			fmt.Fprintf(&text, "%d:%s", number, line)
			row++
		}
		return nil
	})
	return text.String(), errors.Join(err, r.Close())
}

func naiveListing(content string, skip int) string {
	var text strings.Builder
	number := 0
	for line := range strings.Lines(content) {
		if number++; number > skip {
			fmt.Fprintf(&text, "%d:%s\n", number, strings.TrimRight(line, "\r\n"))
		}
	}
	return text.String()
}

func openFiles(t *testing.T, options Options, contents ...string) *Reader {
	t.Helper()
	var paths []string
	for _, content := range contents {
		paths = append(paths, clitest.TempFile(t, content))
	}
	r, err := Open(paths, options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// packed compresses content as two members, cut in the middle of whatever is there.
func packed(compression codec.Codec, content string) string {
	half := len(content) / 2
	return string(compression.AppendMember(compression.AppendMember(nil, []byte(content[:half])), []byte(content[half:])))
}

func utf16(t *testing.T, order unicode.Endianness, content string) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(content)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

// borderLines makes lines that end at, just before and just after the borders of blocks and first reads.
func borderLines(r *rand.Rand) string {
	var text strings.Builder
	for range 1 + r.IntN(12) {
		length := r.IntN(50)
		if border := []int{0, 0, firstRead, record.BlockSize, record.BlockSize, 2 * record.BlockSize}[r.IntN(6)]; border > 0 {
			length = max(0, border-text.Len()%border+r.IntN(5)-3+overrun*r.IntN(2))
		}
		text.WriteString(strings.Repeat("é\tword.", length/8) + strings.Repeat("x", length%8))
		text.WriteString([]string{"\n", "\n", "\r\n", "\r\r\n", "\n\n", strings.Repeat("a\n", 40_000)}[r.IntN(6)])
	}
	return text.String() + []string{"", "last", "last\r"}[r.IntN(3)]
}

func TestLongLinesAreReadInRanges(t *testing.T) {
	clitest.ForSeeds(t, 20, func(t *testing.T, r *rand.Rand) {
		var text strings.Builder
		first := (2 + r.IntN(8)) * searchStep
		for i := range 8 {
			length := first
			if i > 0 { // it ends at, or next to, a step of the search
				length = max(0, r.IntN(12)*searchStep-text.Len()%searchStep+r.IntN(5)-3)
			}
			text.WriteString(strings.Repeat(string(rune('a'+i)), length) + "\n")
		}
		content := text.String() + strings.Repeat("z", r.IntN(2)*first)
		if got, err := listing(t, openFiles(t, tsv, content)); err != nil || got != naiveListing(content, 0) {
			t.Errorf("got %d bytes and %v", len(got), err)
		}
	})
}

func TestEveryWayInGivesTheSameLines(t *testing.T) {
	clitest.ForSeeds(t, 40, func(t *testing.T, r *rand.Rand) {
		content, options := borderLines(r), Options{Format: record.TSV, Skip: r.IntN(3) / 2}
		mapped := openFiles(t, options, content)
		mapped.MapLimit = 1 << 30
		want := naiveListing(content, options.Skip)
		for name, reader := range map[string]*Reader{
			"file":           openFiles(t, options, content),
			"mapped":         mapped,
			"stream":         FromStream("stream", iotest.HalfReader(strings.NewReader(content)), options),
			"stream, EOF":    FromStream("stream", iotest.DataErrReader(strings.NewReader(content)), options),
			"gzip":           openFiles(t, options, packed(codec.Gzip, content)),
			"zstd":           FromStream("stream", strings.NewReader(packed(codec.Zstd, content)), options),
			"UTF-8 mark":     openFiles(t, options, utf8Mark+content),
			"UTF-16":         openFiles(t, options, utf16(t, unicode.LittleEndian, content)),
			"UTF-16 in gzip": openFiles(t, options, packed(codec.Gzip, utf16(t, unicode.BigEndian, content))),
		} {
			if got, err := listing(t, reader); err != nil || got != want {
				t.Errorf("%s: %d bytes and %v, want %d", name, len(got), err, len(want))
			}
		}
	})
}

func TestFilesStayInOrderWhenOpenedEarly(t *testing.T) {
	clitest.ForSeeds(t, 8, func(t *testing.T, r *rand.Rand) {
		var contents []string
		var want string
		for i := range 12 {
			content := []string{"", fmt.Sprintln("file", i), borderLines(r)}[r.IntN(3)]
			contents = append(contents, packed([]codec.Codec{codec.Plain, codec.Gzip, codec.Zstd}[r.IntN(3)], content))
			want += naiveListing(content, 0)
		}
		reader := openFiles(t, tsv, contents...)
		reader.FilesAhead = 3
		if got, err := listing(t, reader); err != nil || got != want {
			t.Errorf("%d bytes and %v, want %d", len(got), err, len(want))
		}
	})
}

func TestHeadsAndFaults(t *testing.T) {
	header, raw := Options{Format: record.TSV, Header: true}, Options{Format: record.TSV, Raw: true}
	gzipped, zstded := packed(codec.Gzip, "a\nb\n"), packed(codec.Zstd, "a\nb\n")
	for name, c := range map[string]struct {
		options     Options
		files       []string
		want, fault string
	}{
		"no last LF":            {tsv, []string{"a\t1", "", "b\t2"}, "1:a\t1\n1:b\t2\n", ""},
		"headers":               {header, []string{"", "k\tv\na\t1\n", "K\t v", "\r\n\t\nk\tv\r\nb\t2\r\n"}, "2:a\t1\n4:b\t2\n", ""},
		"headers that differ":   {header, []string{"k\tv\na\t1\n", "w\tk\n3\tc\n"}, "2:a\t1\n", `input:1: the header "w\tk" differs from that of /`},
		"another order":         {header, []string{"k\tv\na\t1\n", "v\tk\n\n3\tc\n"}, "2:a\t1\n3:c\t3\n", ""},
		"a title":               {header, []string{"Sales\n\nk\tv\n"}, "", "--skip 1"},
		"a spreadsheet's title": {header, []string{"Sales\t\n\t\nk\tv\n"}, "", "--skip 1"},
		"a skipped title":       {Options{Format: record.TSV, Header: true, Skip: 1}, []string{"Sales\n\nk\tv\na\t1\n"}, "4:a\t1\n", ""},
		"raw":                   {raw, []string{utf8Mark + "a\r\n\x1f\x8b"}, "1:" + utf8Mark + "a\r\n2:\x1f\x8b\n", ""},
		"CR inside":             {tsv, []string{"a\rb\r\n"}, "1:a\rb\n", ""},
		"CR alone":              {tsv, []string{"a\rb\r"}, "", "input:1: the lines end in CR alone"},
		"cut gzip":              {tsv, []string{gzipped[:len(gzipped)-1]}, "1:a\n2:b\n", "input: the gzip data is truncated"},
		"cut zstd":              {tsv, []string{zstded[:len(zstded)-5]}, "1:a\n", "input: the zstd data is truncated"},
		"text after gzip":       {tsv, []string{gzipped + "some plain text\n"}, "1:a\n2:b\n", "damaged gzip data"},
		"damage opened early":   {tsv, []string{gzipped, "c\n", gzipped[:12]}, "1:a\n2:b\n1:c\n", "truncated"},
	} {
		reader := openFiles(t, c.options, c.files...)
		reader.FilesAhead = 2
		got, err := listing(t, reader)
		if got != c.want || (err == nil) != (c.fault == "") || !strings.Contains(fmt.Sprint(err, hint.Of(err)), c.fault) {
			t.Errorf("%s: got %q and %v, want %q and %q", name, got, err, c.want, c.fault)
		}
	}
}

func TestWholeStdinRefusesATornLine(t *testing.T) {
	for content, want := range map[string]string{"a\nb": "1:a\n", "a": ""} {
		got, err := listing(t, FromStream(Stdin, strings.NewReader(content), Options{Format: record.TSV, WholeStdin: true}))
		if got != want || !errors.Is(err, ErrUnterminated) {
			t.Errorf("%q: got %q and %v", content, got, err)
		}
	}
}

func TestALineIsDeliveredWhileTheStreamIsOpen(t *testing.T) {
	r, w := io.Pipe()
	go func() { _, _ = io.WriteString(w, "a\nunfinished") }()
	var got string
	err := pipeline.Each(FromStream("pipe", r, tsv), 2, func(block *record.Block) error {
		got = string(block.Data)
		return pipeline.ErrStop
	})
	if err := errors.Join(err, w.Close()); err != nil || got != "a\n" {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestAFileThatShrinksIsAnError(t *testing.T) {
	for _, mapLimit := range []int64{0, 1 << 30} {
		r := openFiles(t, tsv, strings.Repeat("a line\n", record.BlockSize))
		path := r.inputs[0].Path
		r.MapLimit = mapLimit
		if _, err := r.First(); errors.Join(err, os.Truncate(path, record.BlockSize)) != nil {
			t.Fatal("cannot shorten the open file")
		}
		if _, err := listing(t, r); !errors.Is(err, memory.ErrShrank) {
			t.Errorf("map limit %d: %v", mapLimit, err)
		}
	}
}

func TestTheLongestLine(t *testing.T) {
	if testing.Short() {
		t.Skip("reads a gigabyte")
	}
	path := clitest.TempFile(t, "first\n")
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close() //nolint:errcheck // it is thrown away
	for _, ending := range []string{"\r\n", "x\n"} {
		if _, err := file.WriteAt([]byte(ending), int64(len("first\n")+record.MaxLine)); err != nil { // a hole of NULs
			t.Fatal(err)
		}
		ranged, err := Open([]string{path}, tsv)
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range []*Reader{ranged, FromStream("input", io.NewSectionReader(file, 0, 1<<40), tsv)} {
			size := 0
			err := errors.Join(pipeline.Each(r, 2, func(block *record.Block) error {
				size += len(block.Data)
				return nil
			}), r.Close())
			if ending == "\r\n" && (err != nil || size != len("first\n\n")+record.MaxLine) ||
				ending == "x\n" && !strings.HasSuffix(fmt.Sprint(err), "input:2: "+errLongLine.Error()) {
				t.Errorf("ending %q: %d bytes and %v", ending, size, err)
			}
		}
	}
}

func FuzzStreamsAgreeHoweverTheyArrive(f *testing.F) {
	for _, seed := range []string{"k\tv\r\n\na\t1", utf8Mark + "a", "\xff\xfea\x00\n\x00", packed(codec.Gzip, "a\nb"), packed(codec.Zstd, "a\nb")} {
		f.Add(seed, true, uint8(1))
	}
	f.Fuzz(func(t *testing.T, content string, header bool, skip uint8) {
		options := Options{Format: record.TSV, Header: header, Skip: int(skip % 3)}
		want, wantErr := listing(t, FromStream("s", strings.NewReader(content), options))
		got, err := listing(t, FromStream("s", iotest.OneByteReader(strings.NewReader(content)), options))
		if (err == nil) != (wantErr == nil) || err == nil && got != want {
			t.Errorf("byte by byte %q and %v, at once %q and %v", got, err, want, wantErr)
		}
	})
}

const utf8Mark = "\xef\xbb\xbf"
