package format

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"mrtools/internal/record"
)

// FuzzJSONIsCheckedInFull covers values that are passed over as well as those that are entered.
func FuzzJSONIsCheckedInFull(f *testing.F) {
	for _, seed := range []string{`{"a":{"b":[1,{"c":-0.5e+7}]},"z":[true,false,null,"\u00e9\n"]}`, `{"z":1e}`, `{"z":[1 2]}`, `{"a":{"b":[1,]}}`, "{\"\xff\":\"\\\xff\"}"} {
		f.Add([]byte(seed))
	}
	var columns []*keyedColumn
	for _, path := range []string{"a.b.1.c", "a.b.1", "d"} {
		columns = append(columns, &keyedColumn{key: path})
	}
	r := newJSONParser(columns, false)
	f.Fuzz(func(t *testing.T, line []byte) {
		_, err := r.appendRecord(nil, line)
		if valid := json.Valid(line) && bytes.TrimSpace(line)[0] == '{'; valid != (err == nil) {
			t.Fatalf("valid is %v, but the error is %v", valid, err)
		}
	})
}

// FuzzALearnedSkeletonChangesNothing reads two lines twice each, so that they meet what both have taught.
func FuzzALearnedSkeletonChangesNothing(f *testing.F) {
	const taught = `{"a":{"b":[1,{"c":2}],"x":"s"},"d":10,"e":{"f":null},"a long key, of more than 16 bytes":[1, "s"]}`
	for _, value := range []string{`"\u00e9\"\\"`, `"\u00g9"`, "\"\t\"", `"`, `01`, `-0.5e+7`, `1.`, `1e`, `-`, `tru`, `false`, `[1,]`, `[]`, `[1 ,2]`, `{"f":1}`, `{}`, `1,"d":2`, `1}`, ``,
		`[ {"k" : [[], {}]} ]`, `[{"k":1,}]`, `[{"k"}]`, `[{1:2}]`, `[{"k":1]}`, `1,"a":{"y":1}`, `1,"e.f":2`, `1}{"d":2`} {
		for _, old := range []string{`"s"`, `10`, `null`, `{"f":null}`, `[1,{"c":2}]`, `[1, "s"]`} {
			f.Add(taught, strings.Replace(taught, old, value, 1), len(value)%2 == 0)
		}
	}
	f.Fuzz(func(t *testing.T, first, second string, closed bool) {
		var columns []*keyedColumn
		paths := []string{"a.b.1.c", "a.x", "d", "e.f"}
		if closed {
			paths = firstPaths(first)
		}
		for _, path := range paths {
			columns = append(columns, &keyedColumn{key: path})
		}
		text := strings.Repeat(first+"\n"+second+"\n", 2)
		var want []byte
		for line := range strings.Lines(text) {
			objects := objectsOn([]byte(line))
			if objects == nil {
				objects = [][]byte{[]byte(line[:len(line)-1])}
			}
			for _, object := range objects {
				if fields, err := newJSONParser(columns, closed).appendRecord(nil, object); err == nil {
					want = append(append(want, fields...), '\n')
				}
			}
		}
		var got record.Block
		err := newJSONParser(columns, closed).convert(blockOf(&record.Origin{Skips: new(record.Skips)}, []byte(text)), &got)
		if err != nil || !bytes.Equal(got.Data, want) {
			t.Fatalf("got %q and %v, want %q", got.Data, err, want)
		}
	})
}

// firstPaths returns the fields of a line, or nil if it is bad.
func firstPaths(line string) []string {
	if !new(jsonReader).IsRecord([]byte(line)) {
		return nil
	}
	return leafPaths([]byte(strings.TrimSpace(line)), deepestPath)
}
