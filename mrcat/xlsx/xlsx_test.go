package xlsx

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zip"

	"mrtools/internal/clitest"
	"mrtools/internal/delegate"
)

// pack returns a workbook with one sheet, whose style 1 has the given format.
func pack(t testing.TB, sheet, texts, format string) []byte {
	t.Helper()
	var stored bytes.Buffer
	archive := zip.NewWriter(&stored)
	for name, content := range map[string]string{
		"_rels/.rels": `<R><Relationship Type="x/officeDocument" Target="/xl/b.xml"/></R>`,
		"xl/_rels/b.xml.rels": `<R><Relationship Id="1" Type="x/worksheet" Target="s.xml"/>
			<Relationship Type="x/styles" Target="y.xml"/><Relationship Type="x/sharedStrings" Target="../T.xml"/></R>`,
		"xl/b.xml": `<b><sheets><sheet name="a" r:id="1"/></sheets><calcPr fullCalcOnLoad="1"/></b>`,
		"xl/y.xml": `<y><numFmts><numFmt numFmtId="200" formatCode='` + format + `'/></numFmts><cellXfs><xf/><xf numFmtId="200"/></cellXfs></y>`,
		"xl/s.xml": "<worksheet><sheetData>" + sheet + "</sheetData></worksheet>",
		"t.xml":    "<sst>" + texts + "</sst>",
	} {
		part, err := archive.Create(name)
		if err == nil {
			_, err = part.Write([]byte(content))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return stored.Bytes()
}

func read(stored []byte) (string, error) {
	var lines strings.Builder
	err := readSheet(&lines, bytes.NewReader(stored), int64(len(stored)), "", 2)
	return lines.String(), err
}

const someTexts = `<si><r><t>a</t></r><r><t>b</t></r><rPh><t>c</t></rPh></si><si/><si><t>_x000D__xD83D__xDE00__x005F_x0041_</t></si>`

var sheets = []struct{ sheet, format, want, fault string }{
	{sheet: `<row><c t="s"><v>0</v></c><c t="s"><v>1</v></c><c t="s"><v>2</v></c></row>`, want: "ab\t\t␍😀_x0041_\n"},
	{sheet: `<x:row r="2"><x:c r="B2"><x:v>1.1000000000000001</x:v></x:c></x:row><x:row><x:c><x:v>9007199254740993</x:v></x:c></x:row>`, want: "\n\t1.1\n9007199254740993\t\n"},
	{sheet: `<row><c s="1"><v>1</v></c><c s="1"><v>59</v></c><c s="1"><v>61</v></c><c s="1"><v>-1</v></c><c s="1"><v>1e9</v></c></row>`, format: "d/m/y",
		want: "1900-01-01\t1900-02-28\t1900-03-01\t1899-12-29\t1000000000\n"},
	{sheet: `<row><c s="1"><v>46082.99999999999</v></c><c s="1"><v>0.5</v></c></row>`, format: "mm:ss", want: "2026-03-02T00:00:00\t12:00:00\n"},
	{sheet: `<row><c s="1"><v>5</v></c></row>`, format: `General" h";[$USD] 0`, want: "5\n"},
	{sheet: `<row><c r="A1"><f>1+1</f><v>0</v></c></row>`, fault: "never been computed"},
	{sheet: `<row><c t="s"><v>3</v></c></row>`, fault: "no text number"},
	{sheet: `<row><c><v>x</v></c></row>`, fault: "not a number"},
	{sheet: `<row><c r="B1"><v>1</v></c><c r="A1"><v>1</v></c></row>`, fault: "out of place"},
	{sheet: `<row r="2"><c><v>1</v></c></row><row r="2"><c><v>1</v></c></row>`, fault: "row 2 follows row 2"},
	{sheet: `<row><c t="str"><v>a & b</v></c></row>`, fault: "bad XML"},
	{sheet: `<row><c><v>1</v></row>`, fault: "bad XML"},
}

func TestCells(t *testing.T) {
	t.Parallel()
	for _, c := range sheets {
		got, err := read(pack(t, c.sheet, someTexts, c.format))
		if c.fault != "" && !strings.Contains(fmt.Sprint(err), c.fault) || c.fault == "" && (err != nil || got != c.want) {
			t.Errorf("%s: got %q, %v; want %q %s", c.sheet, got, err, c.want, c.fault)
		}
	}
}

func TestASheetPastTheLimitIsNotUnpacked(t *testing.T) {
	t.Parallel()
	stored := pack(t, "", "", "")
	const nameAt, sizeAt = 46, 24 // in an entry of the archive's directory
	entry := bytes.LastIndex(stored, []byte("xl/s.xml")) - nameAt
	stored[entry+sizeAt+3] = 0x81
	if _, err := read(stored); !strings.Contains(fmt.Sprint(err), "more than the limit of 2048 MiB") {
		t.Fatal(err)
	}
}

// The sheet is long enough for many chunks.
func TestWhatIsWrittenIsReadBack(t *testing.T) {
	t.Parallel()
	clitest.ForSeeds(t, 2, func(t *testing.T, rng *rand.Rand) {
		var lines bytes.Buffer
		for range 5000 {
			texts := []string{"</row>", " ", "␉", "␊", "␍", "&", "_x000A_", "é", "0", "=", "1e3"}
			fmt.Fprintf(&lines, "%d\t%d.%d5\t%04d-%02d-%02dT%02d:%02d:%02d%s\t%s%s\n", rng.Int64()>>rng.IntN(64), rng.IntN(1e6), rng.IntN(1e8)>>rng.IntN(30),
				rng.IntN(1e4), 1+rng.IntN(12), 1+rng.IntN(31), rng.IntN(24), rng.IntN(60), rng.IntN(60), []string{"", ".001Z", "-07:00"}[rng.IntN(3)],
				texts[rng.IntN(len(texts))], texts[rng.IntN(len(texts))])
		}
		var stored bytes.Buffer
		if err := Write(&stored, bytes.NewReader(lines.Bytes()), delegate.Sheet{}); err != nil {
			t.Fatal(err)
		}
		got, err := read(stored.Bytes())
		if err != nil || len(got) == 0 {
			t.Fatal(err)
		}
		for want := range strings.Lines(lines.String()) {
			if !strings.HasPrefix(got, want) {
				t.Fatalf("got %.100q, want %q", got, want)
			}
			got = got[len(want):]
		}
	})
}

// Whatever encoding/xml reads of a chunk, tags reads alike.
func FuzzTagsAgreeWithEncodingXML(f *testing.F) {
	f.Add(`<?x?><a:b r = 'x>' t="s"><!-- <c> -->1&lt;&#x41;&#66;` + "\r\n\r" + `<c r="1"/><![CDATA[<&]]></a:b>`)
	for _, c := range sheets {
		f.Add(c.sheet)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var got, want []byte
		c := &chunk{rest: []byte(text)}
		for element, more := c.next(-len(text), &got); more; element, more = c.next(-len(text), &got) {
			got = fmt.Appendf(got, "[%s %s]", element.name, element.attribute("r"))
		}
		for decoder := xml.NewDecoder(strings.NewReader(text)); ; {
			start := decoder.InputOffset()
			token, err := decoder.RawToken()
			if errors.Is(err, io.EOF) {
				break
			}
			switch token := token.(type) {
			case nil, xml.Directive:
				return
			case xml.CharData:
				want = append(want, token...)
			case xml.StartElement:
				value := ""
				if at := slices.IndexFunc(token.Attr, func(a xml.Attr) bool { return a.Name == xml.Name{Local: "r"} }); at >= 0 {
					value = token.Attr[at].Value
				}
				if strings.Contains(token.Name.Local, ":") || strings.ContainsAny(text[start:decoder.InputOffset()], "&\r") {
					return // a sheet has no such tags
				}
				want = fmt.Appendf(want, "[%s %s]", token.Name.Local, value)
			}
		}
		if c.err != nil || !bytes.Equal(got, want) {
			t.Fatalf("got %q and %v, want %q", got, c.err, want)
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, c := range sheets {
		f.Add(c.sheet, someTexts, c.format)
	}
	f.Fuzz(func(t *testing.T, sheet, texts, format string) {
		lines, err := read(pack(t, sheet, texts, format))
		if err == nil && (strings.Contains(lines, "\r") || lines != "" && !strings.HasSuffix(lines, "\n")) {
			t.Fatalf("%q is not lines", lines)
		}
	})
}
