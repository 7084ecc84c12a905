package input

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"mrtools/internal/clitest"
	"mrtools/internal/format"
	"mrtools/internal/record"
)

// Pieces that are read one by one, each with its Shape, give the lines, the line numbers and the fault of the whole.
func TestPiecesAreReadAsTheWhole(t *testing.T) {
	clitest.ForSeeds(t, 200, func(t *testing.T, r *rand.Rand) {
		options := Options{Format: record.TSV, Header: r.IntN(2) == 0, Skip: r.IntN(4)}
		choices := []string{"a\t1\n", "a\t1\r\n", "\n", "\xef\xbb\xbfb\t2\n", "k\tv\n"}
		switch r.IntN(3) {
		case 0:
			options.From, choices = "csv", []string{"a,1\n", "\"x\r\ny\",2\r\n", "\n", "k,v\n"}
		case 1:
			options.From, choices = "json", []string{`{"a":1,"b":2}` + "\n", `{"b":20,"a":10}` + "\n", `{"a":3}` + "\n", "\n"}
		}
		text := strings.Repeat("title\n", options.Skip)
		cuts := []int{0}
		for range r.IntN(12) {
			if r.IntN(2) == 0 {
				cuts = append(cuts, len(text))
			}
			text += choices[r.IntN(len(choices))]
		}
		want, wantErr := listing(t, FromPieces(strings.NewReader(text), []Shape{{Name: "in", Size: ToEnd, Decoded: true}}, options))
		var got string
		var err error
		for i := 0; i < len(cuts) && err == nil; i++ {
			from, to := cuts[i], append(cuts, len(text))[i+1]
			shape := Shape{Name: "in", Size: int64(to - from), Decoded: true, Head: []byte(text), Offset: int64(from), Line: int64(strings.Count(text[:from], "\n"))}
			var lines string
			lines, err = listing(t, FromPieces(strings.NewReader(text[from:]), []Shape{shape}, options))
			got += lines
		}
		if got != want || fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Errorf("%q cut at %v with %+v: got %q and %v, want %q and %v", text, cuts, options, got, err, want, wantErr)
		}
	})
}

func TestALeadSettlesTheFieldsOfLaterPieces(t *testing.T) {
	shapes := []Shape{Lead("first", []byte(`{"a":1,"b":2}`+"\n")), {Name: "second", Size: ToEnd}}
	r := FromPieces(strings.NewReader(`{"b":20}`+"\n"), shapes, Options{Format: record.TSV, Options: format.Options{From: "json"}})
	if got, err := listing(t, r); err != nil || got != "1:\t20\n" || !r.Pieces.AnyRecord {
		t.Errorf("got %q and %v, with %+v", got, err, r.Pieces.Findings)
	}
}

func TestTheStartOfAnInput(t *testing.T) {
	text := "title\nk\tv\n" + strings.Repeat("a line\t1\n", HeadSize)
	start, err := ReadStart("in", strings.NewReader("\xef\xbb\xbf"+text), Options{Format: record.TSV, Header: true, Skip: 1})
	want := text[:HeadSize+strings.IndexByte(text[HeadSize-1:], '\n')]
	if err != nil || string(start.Head) != want || start.Text != 3 || start.Records != 13 || !start.Verbatim {
		t.Errorf("got %v, and a head of %d bytes, want %d; text at %d, records at %d", err, len(start.Head), len(want), start.Text, start.Records)
	}
}
