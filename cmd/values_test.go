package cmd

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mrtools/internal/clitest"
)

// event is a record whose fields have the kinds of value that tools could take in different ways.
type event struct {
	id      int
	at      time.Time
	missing bool   // its field 2026 holds NA, and else the id
	text    string // with control characters
}

// The name of the third column is a number, but no position.
var eventNames = []string{"id", "at", "2026", "text"}

func (e event) fields() []string {
	fields := []string{strconv.Itoa(e.id), e.at.Format("2006-01-02T15:04:05-07:00"), strconv.Itoa(e.id), e.text}
	if e.missing {
		fields[2] = "NA"
	}
	return fields
}

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func randomEvents(r *rand.Rand) (events []event) {
	pieces := []string{"a", "b c", "\t", "\n", `"`, ",", `\`, "é", "|"}
	for id, minutes := range r.Perm(12) {
		zone := time.FixedZone("", 3600*(r.IntN(9)-4))
		e := event{id: id + 1, at: noon.Add(time.Duration(20*minutes-110) * time.Minute).In(zone), missing: id%4 == 1, text: "<"}
		for range r.IntN(4) {
			e.text += pieces[r.IntN(len(pieces))]
		}
		e.text += ">"
		events = append(events, e)
	}
	return events
}

var pictures = strings.NewReplacer("\t", "␉", "\n", "␊")

// storeEvents writes the events in a format, and returns the arguments that read them.
func storeEvents(t *testing.T, events []event, name string) []string {
	t.Helper()
	rows := [][]string{eventNames}
	for _, e := range events {
		rows = append(rows, e.fields())
	}
	var text bytes.Buffer
	if name == "csv" {
		if err := csv.NewWriter(&text).WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		return []string{"--from=csv", clitest.TempFile(t, text.String())}
	}
	for i, row := range rows {
		switch {
		case name != "json" && name != "logfmt":
			for column, field := range row {
				text.WriteString(pictures.Replace(field) + "\t\t\t\n"[column:column+1])
			}
		case i == 0:
		case name == "json":
			quoted, _ := json.Marshal(row[3])
			fmt.Fprintf(&text, `{"id":%s,"at":%q,"2026":%s,"text":%s}`+"\n", row[0], row[1], strings.Replace(row[2], "NA", "null", 1), quoted)
		default:
			fmt.Fprintf(&text, "id=%s at=%s 2026=%s text=%q\n", row[0], row[1], row[2], row[3])
		}
	}
	path := clitest.TempFile(t, text.String())
	if name == "parquet" || name == "xlsx" {
		clitest.Output(t, "", "mrmap", "-H", "--to", name, "-o", path+"."+name, path)
		path += "." + name
	}
	return []string{"--from=" + name, path}
}

// loadRows returns the rows of an output, without its header, and with "NA" for null.
func loadRows(t *testing.T, path, name string) (rows [][]string) {
	t.Helper()
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	switch name {
	case "tsv":
		for line := range strings.Lines(string(stored)) {
			fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
			for i := range fields {
				fields[i] = strings.NewReplacer("␉", "\t", "␊", "\n").Replace(fields[i])
			}
			rows = append(rows, fields)
		}
		return rows[1:]
	case "json":
		for d := json.NewDecoder(bytes.NewReader(stored)); d.More(); {
			rows = append(rows, jsonValues(t, d))
		}
		return rows
	case "parquet", "xlsx":
		stored = []byte(clitest.Output(t, "", "mrmap", "-H", "--from", name, "--to=csv", path))
	}
	if rows, err = csv.NewReader(bytes.NewReader(stored)).ReadAll(); err != nil {
		t.Fatal(err)
	}
	return rows[1:]
}

// jsonValues reads a flat object.
func jsonValues(t *testing.T, d *json.Decoder) (values []string) {
	t.Helper()
	d.UseNumber()
	for i := 0; ; i++ {
		token, err := d.Token()
		switch isValue := i > 0 && i%2 == 0; {
		case err != nil:
			t.Fatal(err)
		case token == json.Delim('}'):
			return values
		case isValue && token == nil:
			values = append(values, "NA")
		case isValue && token == "NA":
			t.Fatal("a missing value is no null")
		case isValue:
			values = append(values, fmt.Sprint(token))
		}
	}
}

// question is a job, with the id and the text of each record that it gives.
type question struct {
	args string
	want func(events []event) []event
}

func kept(holds func(event) bool) func([]event) []event {
	return func(events []event) []event {
		return slices.DeleteFunc(events, func(e event) bool { return !holds(e) })
	}
}

func byTime(events []event) []event {
	slices.SortFunc(events, func(a, b event) int { return a.at.Compare(b.at) })
	return events
}

var (
	afternoon  = kept(func(e event) bool { return !e.at.Before(noon) })
	present    = kept(func(e event) bool { return !e.missing })
	withBreaks = kept(func(e event) bool { return strings.Contains(e.text, "\n") })
)

var questions = []question{
	{`mrmap -f id,text --where at>=2026-03-01T13:00:00+01:00`, afternoon},
	{`mrmap -f id,text --if at>="2026-03-01T13:00:00+01:00"`, afternoon},
	{`mrmap -f id,text --where 2026>0`, present},
	{`mrmap -f id,text --if ${2026}>0`, present},
	{`mrmap -f id,text --if ${2026}!=""`, present},
	{`mrmap -f id,text --where text~\n`, withBreaks},
	{`mrmap -f id,text --if text~"\n"`, withBreaks},
	{`mrsort -k at:t`, byTime},
	{`mrreduce -k id:n,text --where at>=2026-03-01T12:00:00Z`, afternoon},
	{`mrreduce -k id:n -a first:text --if ${2026}>0`, present},
	{`mrreduce -k id:n -a last:text --if text~"\n"`, withBreaks},
	{`mrjoin -k 2026 --semi INPUT`, present},
	{`mrwindow --order at:t --set n=row() -f id,text`, byTime},
	{`mrrun -k id:n -a first:text --block 300 --if at>="2026-03-01T12:00:00Z"`, afternoon},
}

func TestValuesMeanTheSameInEveryToolAndFormat(t *testing.T) {
	t.Parallel()
	sources := []string{"tsv", "csv", "json", "logfmt", "xlsx", "parquet"}
	targets := []string{"tsv", "csv", "json", "xlsx", "parquet"}
	clitest.ForSeeds(t, len(sources)*len(targets), func(t *testing.T, r *rand.Rand) {
		seed, _ := strconv.Atoi(filepath.Base(t.Name()))
		from, to := sources[seed%len(sources)], targets[(seed/len(sources)+seed)%len(targets)]
		events := randomEvents(r)
		input, output := storeEvents(t, events, from), filepath.Join(t.TempDir(), "output")
		for _, q := range questions {
			args := strings.Fields(strings.ReplaceAll(q.args, "INPUT", input[1]))
			result := clitest.Output(t, "", args[0], slices.Concat(args[1:], []string{"-H", "--null=NA", "--to", to}, input)...)
			if err := os.WriteFile(output, []byte(result), 0o666); err != nil {
				t.Fatal(err)
			}
			var got, want [][2]string
			for _, row := range loadRows(t, output, to) {
				got = append(got, [2]string{row[0], row[slices.IndexFunc(row, func(field string) bool { return strings.HasPrefix(field, "<") })]})
			}
			for _, e := range q.want(slices.Clone(events)) {
				want = append(want, [2]string{strconv.Itoa(e.id), e.text})
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s, from %s to %s:\ngot  %q\nwant %q", q.args, from, to, got, want)
			}
		}
	})
}

// object is JSON as package json has it, with each value left as it is spelled.
type object = map[string]json.RawMessage

func randomJSON(r *rand.Rand, depth int) string {
	scalars := []string{`null`, `true`, `"true"`, `12`, `"12"`, `""`, `"x\ty"`, `12345678901234567890`, `1e5`, `"[1]"`, `"null"`, `"␊"`, `"a\u0001"`, `[1,"2"]`}
	if depth > 0 && r.IntN(3) == 0 {
		return fmt.Sprintf(`{"x":%s,"y":%s}`, randomJSON(r, depth-1), randomJSON(r, depth-1))
	}
	return scalars[r.IntN(len(scalars))]
}

func decodeObjects(t *testing.T, lines string) (objects []object) {
	t.Helper()
	for line := range strings.Lines(lines) {
		var o object
		if err := json.Unmarshal([]byte(line), &o); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		objects = append(objects, o)
	}
	return objects
}

func TestJSONKeepsItsTypesFromRecordToRecord(t *testing.T) {
	t.Parallel()
	clitest.ForSeeds(t, 16, func(t *testing.T, r *rand.Rand) {
		var lines string
		for id := range 40 {
			lines += fmt.Sprintf(`{"id":%d,"a":%s,"b":%s}`+"\n", id, randomJSON(r, 2), randomJSON(r, 0))
		}
		path := clitest.TempFile(t, lines)
		for args, change := range map[string]func(o object){
			"mrmap --set z=a --drop b":                func(o object) { o["z"] = o["a"]; delete(o, "b") },
			"mrmap --set b=if(id>=0,a,1) -f id,b":     func(o object) { o["b"] = o["a"]; delete(o, "a") },
			"mrmap --rename a=z":                      func(o object) { o["z"] = o["a"]; delete(o, "a") },
			"mrreduce -k id:n,a -a b=first:b":         func(object) {},
			"mrrun --block 500 -k id:n,a -a b=last:b": func(object) {},
			"mrsort -k id:n":                          func(object) {},
			"mrwindow --set z=a":                      func(o object) { o["z"] = o["a"] },
			"mrjoin -k id " + path:                    func(o object) { o["a_2"], o["b_2"] = o["a"], o["b"] },
		} {
			words, want := strings.Fields(args), decodeObjects(t, lines)
			for _, o := range want {
				change(o)
			}
			got := decodeObjects(t, clitest.Output(t, "", words[0], append(words[1:], "--from=json", "--to=json", path)...))
			for i := range want {
				if i >= len(got) || !reflect.DeepEqual(got[i], want[i]) {
					t.Fatalf("%s: record %d of %d is wrong: got %s, want %s", args, i, len(got), got[min(i, len(got)-1)], want[i])
				}
			}
		}
	})
}
