package mrmap

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"mrtools/internal/clitest"
	"mrtools/internal/expr"
	"mrtools/internal/expr/spec"
	"mrtools/internal/format"
	"mrtools/internal/input"
	"mrtools/internal/record"
)

// mapText runs c on text as a file and as a stream in small pieces, which must agree.
func mapText(t *testing.T, c Config, text string) (string, error) {
	t.Helper()
	c.Input.Format, c.Input.Raw, c.Threads = record.TSV, true, 3
	path, pieces := clitest.TempFile(t, text), iotest.DataErrReader(strings.NewReader(text))
	if len(text) < 1000 {
		pieces = iotest.OneByteReader(pieces)
	}
	var fromFile, fromStream bytes.Buffer
	err := c.Input.Output().Write(&fromFile, func(out *format.Sink) error { return Run(c, []string{path}, out) })
	streamErr := mapStream(c, path, pieces, &fromStream)
	if fromFile.String() != fromStream.String() || fmt.Sprint(err) != fmt.Sprint(streamErr) {
		t.Fatalf("a file gives %.200q and %v, but a stream %.200q and %v", &fromFile, err, &fromStream, streamErr)
	}
	return fromFile.String(), err
}

func mapStream(c Config, name string, text io.Reader, to io.Writer) error {
	return c.Input.Output().Write(to, func(out *format.Sink) error { return c.run(input.FromStream(name, text, c.Input), false, out) })
}

func through(from, to, separator string) Config {
	return Config{Input: input.Options{Options: format.Options{From: from, To: to, Separator: separator}}}
}

func expect(t *testing.T, c Config, text, want string) {
	t.Helper()
	if got, err := mapText(t, c, text); err != nil || got != want {
		t.Fatalf("%.300q: got %.300q and %v, want %.300q", text, got, err, want)
	}
}

func randomText(r *rand.Rand, most int, pieces ...string) string {
	var text strings.Builder
	for range r.IntN(most + 1) {
		text.WriteString(pieces[r.IntN(len(pieces))])
	}
	return text.String()
}

var pictured = strings.NewReplacer("\t", "␉", "\n", "␊", "\r", "␍")

var naiveWord = regexp.MustCompile(`\p{Han}[^\PM\p{Han}]*|(?:[^\PL\p{Han}]|[^\PM\p{Han}]|\p{Nd})+`)

func naiveWords(text, suffix string) string {
	var lines strings.Builder
	for _, word := range naiveWord.FindAllString(text, -1) {
		lines.WriteString(strings.ToLower(word) + suffix)
	}
	return lines.String()
}

var wordPieces = []string{"a", "Zq", "7", "LongerThanSixteenBytes", " ", " ", "_", "@[`{/:", "É", "İ", "Ⱥ", "e\u0301", "世界", "—", "\xff", "\xe2\x80", "𝐀"}

func TestWords(t *testing.T) {
	clitest.ForSeeds(t, 24, func(t *testing.T, r *rand.Rand) {
		pieces := append([]string{"\n", "\t"}, wordPieces[:1+r.IntN(len(wordPieces))]...)
		text := randomText(r, 1<<r.IntN(18), pieces...)
		expect(t, Config{Words: true}, text, naiveWords(text, "\t1\n"))
	})
}

func FuzzWords(f *testing.F) {
	f.Add(strings.Join(wordPieces, ""))
	f.Fuzz(func(t *testing.T, text string) { expect(t, Config{Words: true}, text, naiveWords(text, "\t1\n")) })
}

func TestWordsOfGoesOnWhereItStopped(t *testing.T) {
	clitest.ForSeeds(t, 8, func(t *testing.T, r *rand.Rand) {
		var text, want strings.Builder
		for range 12 {
			id, body := strings.Repeat("i", 1<<r.IntN(13)), randomText(r, 4000, wordPieces...)
			fmt.Fprintf(&text, "%s\t%s\n", id, body)
			want.WriteString(naiveWords(body, "\t"+id+"\n"))
		}
		got, err := mapText(t, Config{WordsOf: "2", Fields: "1"}, text.String()+"short\n")
		if got != want.String() || !strings.Contains(fmt.Sprint(err), ":13: field 2 is missing") {
			t.Errorf("got %d bytes and %v, want %d", len(got), err, want.Len())
		}
	})
}

func TestFieldsAndNumericConditions(t *testing.T) {
	clitest.ForSeeds(t, 24, func(t *testing.T, r *rand.Rand) {
		number := func() string {
			return []string{"", "-", "+", " "}[r.IntN(4)] + randomText(r, 1<<r.IntN(6), "0", "1", "9") + []string{"1", "1.0", "0.5", "1e1", "5e-1"}[r.IntN(5)]
		}
		exact := func(text string) *big.Rat {
			n, _ := new(big.Rat).SetString(strings.TrimSpace(text))
			return n
		}
		operator, limit := []string{"<", "<=", "==", ">=", ">"}[r.IntN(5)], number()
		var text, want strings.Builder
		for range 1 << r.IntN(14) {
			row := []string{randomText(r, 80, "x"), number(), "c", randomText(r, 3, "y", "\t")}
			text.WriteString(strings.Join(row, "\t") + "\n")
			if strings.Contains(operator, "<=>"[1+exact(row[1]).Cmp(exact(limit)):][:1]) {
				fmt.Fprintf(&want, "%[3]s\t%[4]s\t%[1]s\t%[1]s\t%[2]s\n", row[0], row[1], row[2], row[3])
			}
		}
		expect(t, Config{Expressions: spec.Options{Where: []string{"2 " + operator + limit}}, Fields: "3-,1,1-2"}, text.String(), want.String())
	})
}

func TestCSVBothWays(t *testing.T) {
	clitest.ForSeeds(t, 32, func(t *testing.T, r *rand.Rand) {
		separator, ending := []string{",", ";", "\t"}[r.IntN(3)], []string{"\n", "\r\n"}[r.IntN(2)]
		pieces := []string{"word", "é", `\`, " ", ",", ";", `"`, "\t", "\n", "\r\n", "\r", "€"}[:1+r.IntN(12)]
		var text, table strings.Builder
		for range 1 << r.IntN(13) {
			var saved, plain [3]string
			for i := range saved {
				saved[i] = randomText(r, 1<<r.IntN(8), pieces...)
				plain[i] = pictured.Replace(saved[i])
				if strings.ContainsAny(saved[i], separator+"\r\n") || strings.HasPrefix(strings.TrimLeft(saved[i], " "), `"`) || r.IntN(4) == 0 {
					saved[i] = `"` + strings.ReplaceAll(saved[i], `"`, `""`) + `"`
				}
			}
			text.WriteString(strings.Join(saved[:], separator) + ending)
			table.WriteString(strings.Join(plain[:], "\t") + "\n")
		}
		from := through("csv", "", separator)
		expect(t, from, text.String(), table.String())
		written, err := mapText(t, through("", "csv", separator), table.String())
		if err != nil {
			t.Fatal(err)
		}
		expect(t, from, written, table.String())

		for _, bad := range []string{"\"a\"b\n", "a" + separator + "\"b\n\n"} {
			got, err := mapText(t, from, text.String()+bad)
			if placed, ok := errors.AsType[*record.Error](err); !ok || got != table.String() || int(placed.Line) != strings.Count(text.String(), "\n")+1 {
				t.Errorf("%q after %d lines: %v", bad, strings.Count(text.String(), "\n"), err)
			}
		}
	})
}

func TestACSVValueMaySpanManyBlocks(t *testing.T) {
	value := strings.Repeat("a,\"\"\n", record.BlockSize)
	expect(t, through("csv", "", ""), "k,v\n1,\""+value+"\"\n2,x", "k\tv\n1\t"+strings.Repeat("a,\"␊", record.BlockSize)+"\n2\tx\n")
}

func FuzzCSVAgreesWithPackageCSV(f *testing.F) {
	f.Add("a,\"b\"\"\n,\",\r\n\n5\" disk,\"\"x\n")
	f.Add("a,\"b\"\"\n,\"\n" + strings.Repeat(`"",`, 30))
	f.Fuzz(func(t *testing.T, text string) {
		got, err := mapText(t, through("csv", "", ","), "k,v\n"+text)
		oracle := csv.NewReader(strings.NewReader("k,v\n" + text))
		oracle.FieldsPerRecord = -1
		rows, wantErr := oracle.ReadAll()
		if strings.Contains(text, "\r") || errors.Is(wantErr, csv.ErrBareQuote) || wantErr != nil && strings.Contains(text, `" `) { // where we mean to differ
			return
		}
		var want strings.Builder
		for _, row := range rows {
			if len(row) == 1 && record.IsBlank([]byte(row[0])) { // blank or, if in quotes, not
				return
			}
			want.WriteString(strings.ReplaceAll(pictured.Replace(strings.Join(row, "<field>")), "<field>", "\t") + "\n")
		}
		if (err == nil) != (wantErr == nil) || err == nil && got != want.String() {
			t.Errorf("got %q and %v, want %q and %v", got, err, &want, wantErr)
		}
	})
}

func FuzzJSONAgreesWithPackageJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":"x\t\"\\\/\u00e9\ud83d\ude00","b":[1,{"a":2}]}`, ` { "\u0061" : -1.50E+3 , "a" : [ true , null ] } `, `{"a":null}`, `{}`,
		`{"a":01}`, `{"a":1.}`, `{"a":"\x"}`, `{"a":"\u12g4"}`, `{"a":tru}`, `{"a":1,}`, `{"a":[1,]}`, `{"a":1}}`, `{"a" 1}`, `{"a":"`, "{\"a\":\"\t\"}", `{"a":-}`, `null`,
		`{"a":1} "`, `{"a":1}[`, `{"a":1} t`, `{"a":1}x`, "{}\x00", `{}00`, `{}x{"a":1}`,
		`{"a":1},`, `[{"a":1}, {"a":2}]`, `[]`, `{"a":1} {"a":2}`, "{\f0", `{} {"b":0}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if strings.Contains(line, "\n") || strings.TrimSpace(line) == "" || !utf8.ValidString(line) {
			return
		}
		objects, around := naiveObjects(line)
		isRecords := around == ""
		got, err := mapText(t, Config{Input: through("json", "", "").Input, Fields: "a"}, `{"a":0}`+"\n"+line+"\n")
		if isRecords != (err == nil) {
			t.Fatalf("valid is %v, but the error is %v", isRecords, err)
		}
		want := "0\n"
		for _, object := range objects {
			want += pictured.Replace(naiveJSONText(object["a"])) + "\n"
		}
		if halfPair := strings.ContainsRune(want, utf8.RuneError); err == nil && !halfPair && got != want {
			t.Errorf("got %q, want %q", got, want)
		}

		// By itself, a line may also be a document, with brackets and commas between its objects.
		mayPass := closedArrays.MatchString(around)
		mustPass := isRecords || mayPass && json.Valid([]byte(line))
		for _, to := range []string{"", "json"} {
			alone, err := mapText(t, through("json", to, ""), line+"\n")
			hasNewField := to == "" && len(objects) > 1 && strings.Contains(fmt.Sprint(err), "a field that the first record lacks")
			refusesGood := err != nil && mustPass && !hasNewField
			passesBad := err == nil && !mayPass
			miscounts := err == nil && strings.Count(alone, "\n") != len(objects)
			changes := to == "json" && isRecords && len(objects) == 1 && alone != line+"\n"
			if refusesGood || passesBad || miscounts || changes {
				t.Errorf("by itself, to %q, it gives %q and %v", to, alone, err)
			}
		}
	})
}

var closedArrays = regexp.MustCompile(`^(,|\[,*\])*$`)

// naiveObjects returns the objects of a line, and what stands around them but space.
func naiveObjects(line string) (objects []map[string]json.RawMessage, around string) {
	for line != "" {
		var object map[string]json.RawMessage
		if decoder := json.NewDecoder(strings.NewReader(line)); line[0] == '{' && decoder.Decode(&object) == nil {
			objects, line = append(objects, object), line[decoder.InputOffset():]
		} else {
			around, line = around+strings.Trim(line[:1], " \t\r"), line[1:]
		}
	}
	return objects, around
}

func naiveJSONText(value json.RawMessage) string {
	if text := ""; json.Unmarshal(value, &text) == nil {
		return text
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, value) // it fails only if there is none
	return compact.String()
}

func TestJSONBothWays(t *testing.T) {
	clitest.ForSeeds(t, 8, func(t *testing.T, r *rand.Rand) {
		var table strings.Builder
		var values []string
		for range 5000 {
			values = append(values, randomText(r, 1<<r.IntN(6), "0", "1", ".", "-", "e", "\\", `"`, "\t", "\n", "\x01", "€", "😀"))
			table.WriteString("k\t" + pictured.Replace(values[len(values)-1]) + "\n")
		}
		written, err := mapText(t, through("", "json", ""), table.String())
		decoder := json.NewDecoder(strings.NewReader(written))
		decoder.UseNumber()
		for _, want := range values {
			var object map[string]any
			if err := errors.Join(err, decoder.Decode(&object)); err != nil || fmt.Sprint(object["2"]) != want {
				t.Fatalf("got %v and %v, want %q", object, err, want)
			}
		}
		expect(t, through("json", "", ""), written, table.String())
	})
}

func FuzzLogLinesMakeTwelveFields(f *testing.F) {
	f.Add(`::1 - a b [10/Oct/2000:13:55:36 -0700] "GET /a?b HTTP/1.0" 200 - "x\"" "y	z" more`)
	f.Add("::1 - - [10/Oct/2000:13:55:36 -0700] \"-\" 400 0\n\njunk\n")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := mapText(t, through("clf", "", ""), text)
		lines := strings.Split(text, "\n")
		if placed, ok := errors.AsType[*record.Error](err); ok {
			lines = lines[:placed.Line-1]
		} else if err != nil {
			t.Fatal(err)
		}
		records := len(slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" }))
		if strings.Count(got, "\n") != records || strings.Count(got, "\t") != 11*records {
			t.Errorf("got %q and %v for %d records", got, err, records)
		}
	})
}

func FuzzConditionsRunOrAreRefused(f *testing.F) {
	kept := map[string]string{"1 >= 1e-400": "5\n", "1~'a'": "", "1!~a": "5\n", "1<2024-01": "", `1=="`: "", "1=~x": ""}
	for seed := range kept {
		f.Add(seed, "5\n")
	}
	f.Fuzz(func(t *testing.T, test, text string) {
		if where := (spec.Options{Where: []string{test}}); expr.Check(where) == nil {
			got, err := mapText(t, Config{Expressions: where}, text)
			if _, placed := errors.AsType[*record.Error](err); err != nil && !placed && !strings.HasPrefix(err.Error(), "bad ") && !strings.Contains(err.Error(), "single field") {
				t.Errorf("%v is about neither a line nor the field", err)
			}
			if want, known := kept[test]; known && text == "5\n" && (got != want || (err != nil) != (test == "1<2024-01")) {
				t.Errorf("got %q and %v, want %q", got, err, want)
			}
			for line := range strings.Lines(got) {
				if !strings.Contains("\n"+text+"\n", "\n"+line) {
					t.Errorf("%q is no line of the input", line)
				}
			}
		}
	})
}

func TestDecimalCommas(t *testing.T) {
	for field, want := range map[string]string{
		"1.234,5": "1234.5", "-0,50": "-0.50", "1.234": "1234", "12 345 678,9": "12345678.9", "1\u202f000": "1000", "1'000,5": "1000.5",
		",5": ".5", "1,5E3": "1.5E3", "7": "7", "": "",
		"1.5": "bad", "1,234.5": "bad", "0.123": "bad", "1234.567": "bad", "1,2,3": "bad", ".123": "bad", "price": "bad", ",": "bad",
	} {
		checkStyle(t, decimalComma, field, want)
	}
}

func TestThousands(t *testing.T) {
	for field, want := range map[string]string{
		"1,234.50": "1234.50", "-12,500": "-12500", "1.234": "1.234", "1 234 567.8": "1234567.8", "12,34,567": "1234567", " 7 ": "7", "": "",
		"1,5": "bad", "1,23": "bad", "1.234,5": "bad", "0,123": "bad", "1234,567": "bad", ",123": "bad", "1,234,": "bad", "1,234,56,789": "bad", "$1,000": "bad",
	} {
		checkStyle(t, thousands, field, want)
	}
}

func checkStyle(t *testing.T, s *style, field, want string) {
	t.Helper()
	if got, ok := s.AppendPlain(nil, []byte(field)); ok && string(got) != want || !ok && want != "bad" {
		t.Errorf("%q: got %q and %v, want %q", field, got, ok, want)
	}
}

func TestALongTableIsAlignedAsAWhole(t *testing.T) {
	const rows = 100_000 // more than a table holds in memory
	long := strings.Repeat("x", 100)
	var got bytes.Buffer
	c := Config{Threads: 2, Input: input.Options{Options: format.Options{To: "table"}, Format: record.TSV}}
	text := io.MultiReader(strings.NewReader(strings.Repeat("a\t"+long+"\n", rows)), strings.NewReader("wider\tb\n"))
	err := mapStream(c, "text", text, &got)
	if err != nil || got.String() != strings.Repeat("a      "+long+"\n", rows)+"wider  b\n" {
		t.Errorf("got %.20q and %v", &got, err)
	}
}
