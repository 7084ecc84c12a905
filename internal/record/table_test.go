package record

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/schema"
)

var (
	commas = Format{Separator: ',', Terminator: '\n'}
	blanks = Format{Separator: '\t', Blanks: true, Terminator: '\n'}
)

func message(err error) string {
	if err == nil {
		return ""
	}
	return fmt.Sprint(err, " / ", hint.Of(err))
}

func originOf(format Format, header, first string) *Origin {
	o := &Origin{Name: "in", Format: format}
	o.DeclareUnnamed(format.Count([]byte(first)))
	if header != "" {
		o = Headed("in", format, []byte(header))
	}
	o.First = []byte(first)
	return o
}

// accepted returns the records of text, with a bar after each field and a slash after each record.
func accepted(format Format, text string, need int, skips *Skips) (string, error) {
	first, _, _ := strings.Cut(text, "\n")
	block := &Block{Origin: originOf(format, "", first), Data: slices.Grow([]byte(text), memory.Padding), FirstLine: 1}
	block.Origin.Skips = skips
	var t Table
	t.Scan(block, need)
	rows, err := t.AppendAccepted(nil)
	var records []byte
	for _, row := range rows {
		records = append(t.AppendFields(records, int(row), schema.List{{End: schema.Open}}, '|'), '/')
	}
	return string(records), block.Settle(err)
}

func TestWhichLinesAreRecords(t *testing.T) {
	for _, c := range []struct {
		format      Format
		text        string
		need        int
		want, fault string
	}{
		{TSV, "a\tb\n\n  \n\t\nc\td\te\n", 2, "a|b/|/c|d|e/", ""},
		{TSV, "a\n\nb\n", 1, "a//b/", ""},
		{TSV, "\"a\t1\nc\"\t3\n", 2, "\"a|1/c\"|3/", ""},
		{TSV, "a\tb\nc\n", 2, "a|b/", "in:2: field 2 is missing: the line has only 1: \"c\" / give short rows empty fields with --pad"},
		{TSV, "a,b\n", 2, "", "commas but no TAB"},
		{TSV, "a;1,5\n", 2, "", "semicolons but no TAB"},
		{TSV, "a b\n", 2, "", "use -w"},
		{TSV, "Report\na\tb\n", 2, "", "--skip 1"},
		{commas, "a\tb\n", 2, "", "leave out -t"},
		{commas, "a,5\" disk,\"x,y\"\n", 2, "a|5\" disk|\"x|y\"/", ""},
		{commas, "a,b\n\"x,y\",c\n", 2, "a|b/", "in:2: field 1 has a separator inside quotes"},
		{commas, "a,\"b\nc\"\n", 1, "", "--from csv --to csv"},
		{blanks, "  a \t b\n \t\nc d  \n", 2, "a|b/c|d/", ""},
	} {
		got, err := accepted(c.format, c.text, c.need, nil)
		if got != c.want || (err == nil) != (c.fault == "") || !strings.Contains(message(err), c.fault) {
			t.Errorf("%q: got %q and %s; want %q and %s", c.text, got, message(err), c.want, c.fault)
		}
	}
}

func TestSkippedRecordsAreCounted(t *testing.T) {
	var skips Skips
	got, err := accepted(TSV, "a\tb\nc\nd\te\nf\n", 2, &skips)
	if err != nil || got != "a|b/d|e/" || !strings.HasPrefix(skips.String(), "skipped 2 bad records; the first: in:2: ") {
		t.Errorf("got %q, %v and %s", got, err, &skips)
	}
}

func TestADerivedBlockReportsOnItsParent(t *testing.T) {
	var skips Skips
	parent := &Block{Origin: &Origin{Name: "in", Skips: &skips}, FirstLine: 100}
	derived := &Block{Parent: parent, ParentRows: []uint32{3, 5}}
	rejected := errors.Join(parent.Reject(9, errors.New("later")), derived.Reject(1, errors.New("earlier")))
	got := fmt.Sprint(rejected, parent.Settle(derived.At(0, errors.New("fault"))), &skips)
	if want := "<nil> in:103: fault skipped 2 bad records; the first: in:105: earlier"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHintsForABadValue(t *testing.T) {
	for _, c := range []struct{ header, first, line, want string }{
		{"", "a\t1", "b\t1.234,5", "--decimal-comma 2"},
		{"k\tv", "a\t1", "b\t1,5", "--decimal-comma v"},
		{"", "a\t1", "b\t1,234.5", "between thousands"},
		{"k\tv", "a1\tNaN", "a1\tNaN", "--null NaN"},
		{"", "k\tv", "k\tv", "use -H"},
		{"k\tv", "a\t1", "k\tv", "the header is repeated"},
		{"Sales\t2024", "k\tv", "k\tv", "--skip 1"},
		{"k\tv", "a\t1", "b\tN.A.", `field 2 (v): "N.A." is junk / if it stands for a missing value, give --null N.A.`},
	} {
		value := TSV.Split([]byte(c.line))[1]
		origin := originOf(TSV, c.header, c.first)
		origin.Below = []byte(c.first + "\nc\t2\n")
		if got := message(origin.BadValue([]byte(c.line), 1, value, errors.New("is junk"))); !strings.Contains(got, c.want) {
			t.Errorf("%q: got %s, want %s", c.line, got, c.want)
		}
	}
}

func TestLists(t *testing.T) {
	const header = "id\t Name \tx\tX\t2024\ta,b"
	for _, c := range []struct{ header, text, want string }{
		{"", "3,1", "[2 0]"}, {"", "2-4", "[1 2 3]"}, {"", "5-", "[4 5]"}, {"", "-2, 2", "[0 1 1]"},
		{"", "0", "count from 1"}, {"", "3-2", "bad field"}, {"", "1,,2", "bad field"}, {"", "-", "bad field"},
		{"", "99999999999999999999", "bad field"}, {"", "2000000", "highest field number"}, {"", "id", "only under -H"},
		{header, "name,ID,X", "[1 0 3]"}, {header, "2024,2", "[4 1]"}, {header, "a,b", "[5]"},
		{header, " x", "several columns"}, {header, "7", "in:1: field 7 is missing"}, {header, "age", "the columns are id,"},
		{"a;b", "a", "semicolons"}, {"\"a\"\t\"b\"", "a", "in quotes"},
	} {
		list, err := originOf(TSV, c.header, "").ParseList(c.text)
		if got := fmt.Sprint(list.Columns(6), message(err)); !strings.Contains(got, c.want) {
			t.Errorf("%q under %q: got %s, want %s", c.text, c.header, got, c.want)
		}
	}
}

func TestSameHeader(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{{"k\tv", "K \tV", true}, {"k\tv", "v\tk", false}, {"x\tX", "X\tx", false}, {"k", "k\tv", false}, {"k\tv", "k", false}} {
		if got := originOf(TSV, c.a, "").SameHeader(originOf(TSV, c.b, "")); got != c.want {
			t.Errorf("%q and %q: got %v", c.a, c.b, got)
		}
	}
}

func FuzzListsStayInsideTheHeader(f *testing.F) {
	f.Add("a\tb\t3", "b,1-2,3-")
	f.Fuzz(func(t *testing.T, header, text string) {
		o := originOf(TSV, header, "")
		if list, err := o.ParseList(text); err == nil {
			if columns := list.Columns(o.Width()); slices.Min(columns) < 0 || header != "" && slices.Max(columns) >= o.Width() {
				t.Errorf("columns %v of %d", columns, o.Width())
			}
		}
	})
}

func FuzzBlanksSplitAsStringsFieldsDoes(f *testing.F) {
	f.Add(" a  b\t\n\n \nc")
	f.Fuzz(func(t *testing.T, text string) {
		var table Table
		table.Scan(&Block{Origin: &Origin{Format: blanks}, Data: slices.Grow([]byte(text+"\n"), memory.Padding)}, 0)
		for row, line := range strings.Split(text, "\n") {
			want := strings.Join(strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' }), "\t")
			if string(table.Line(row)) != want || string(table.Original(row)) != line {
				t.Errorf("%q became %q", line, table.Line(row))
			}
		}
	})
}

// Tools make a list as long as the first line is wide.
func TestWidthsAreBounded(t *testing.T) {
	line := []byte(strings.Repeat("\t", 2*schema.MaxFields) + "x")
	fields := TSV.Split(line)
	if TSV.Count(line) != schema.MaxFields+1 || len(fields) != schema.MaxFields+1 || len(fields[schema.MaxFields]) != schema.MaxFields+1 {
		t.Errorf("Count gives %d fields, and Split %d", TSV.Count(line), len(fields))
	}
}
