package format

import (
	"bytes"
	"encoding/json"
	"io"
	"reflect"
	"testing"
	"testing/iotest"
)

// objectsIn returns the objects of a stream of JSON that stand by themselves or in arrays. ok is false for any other text.
func objectsIn(text []byte) (objects []map[string]json.RawMessage, ok bool) {
	for d := json.NewDecoder(bytes.NewReader(text)); ; {
		var value json.RawMessage
		if err := d.Decode(&value); err != nil {
			return objects, err == io.EOF
		}
		if value[0] != '[' {
			value = append(append([]byte{'['}, value...), ']')
		}
		var compact bytes.Buffer
		var more []map[string]json.RawMessage
		if json.Compact(&compact, value) != nil || json.Unmarshal(compact.Bytes(), &more) != nil {
			return nil, false
		}
		for _, object := range more {
			if object == nil {
				return nil, false
			}
		}
		objects = append(objects, more...)
	}
}

func FuzzDocumentLines(f *testing.F) {
	for _, seed := range []string{
		`[{"a":"}\"{\\"},{"b":[{},{}]}]`, "{\n \"a\": 1\r\n}\n\n{}{}", `[] [{"a":1}]`, `[{"a":1}`, "{\"a\":1\n2}", "{\"a\":\"x\ny\"}",
		`{"` + string(bytes.Repeat([]byte(`\\\"`), 40)) + `":{}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		reader := new(jsonReader)
		reader.IsDocument(bytes.NewReader(text))
		lines, err := io.ReadAll(reader.Lines(bytes.NewReader(text), Place{}))
		piecewise, piecewiseErr := io.ReadAll(reader.Lines(iotest.OneByteReader(bytes.NewReader(text)), Place{}))
		want, isDocument := objectsIn(text)
		got, areLines := objectsIn(lines)
		again, _ := objectsIn(piecewise)
		switch {
		case (err == nil) != (piecewiseErr == nil) || !reflect.DeepEqual(got, again):
			t.Fatalf("%q gives %q and %v, but byte by byte %q and %v", text, lines, err, piecewise, piecewiseErr)
		case isDocument && (err != nil || !areLines || !reflect.DeepEqual(got, want) || len(bytes.FieldsFunc(lines, isLineFeed)) != len(want)):
			t.Fatalf("%q gives %q and %v", text, lines, err)
		case !isDocument && err == nil && areLines && bytes.Count(lines, []byte(`"`)) != bytes.Count(text, []byte(`"`)):
			t.Fatalf("%q loses text in silence: %q", text, lines)
		}
	})
}

func isLineFeed(r rune) bool { return r == '\n' }
