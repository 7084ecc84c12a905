package format

import (
	"bytes"
	"encoding/json"
	"testing"
)

// FuzzJSONIsCheckedInFull covers values that are passed over as well as those that are entered.
func FuzzJSONIsCheckedInFull(f *testing.F) {
	for _, seed := range []string{`{"a":{"b":[1,{"c":-0.5e+7}]},"z":[true,false,null,"\u00e9\n"]}`, `{"z":1e}`, `{"z":[1 2]}`, `{"a":{"b":[1,]}}`, "{\"\xff\":\"\\\xff\"}"} {
		f.Add([]byte(seed))
	}
	var columns []*keyedColumn
	for _, path := range []string{"a.b.1.c", "a.b.1", "d"} {
		columns = append(columns, &keyedColumn{columnID: columnID{key: path}})
	}
	r := newJSONParser(columns, false)
	f.Fuzz(func(t *testing.T, line []byte) {
		_, err := r.appendRecord(nil, line)
		if valid := json.Valid(line) && bytes.TrimSpace(line)[0] == '{'; valid != (err == nil) {
			t.Fatalf("valid is %v, but the error is %v", valid, err)
		}
	})
}
