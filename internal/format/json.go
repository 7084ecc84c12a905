package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/go-faster/jx"

	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// readObject has walk read the one object that must fill the line. The decoder checks all that it passes.
func readObject(d *jx.Decoder, line []byte, walk func() error) error {
	d.ResetBytes(line)
	if d.Next() != jx.Object || walk() != nil || d.Next() != jx.Invalid || !errors.Is(d.Skip(), io.EOF) {
		return explainJSON(line)
	}
	return nil
}

// explainJSON has package json find the fault again, as that is slower but says where it is.
func explainJSON(line []byte) error {
	const oneEach = "JSON Lines has one object on each line; convert "
	remedy, text := record.SkipBadRemedy, bytes.TrimSpace(line)
	switch {
	case bytes.HasPrefix(text, []byte("[")):
		remedy = oneEach + "an array with jq -c '.[]'"
	case string(text) == "{":
		remedy = oneEach + "indented JSON with jq -c ."
	}
	if fault, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(line, new(json.RawMessage))); ok && bytes.HasPrefix(text, []byte("{")) {
		return hint.With(fmt.Errorf("bad JSON at byte %d: %w", fault.Offset, fault), remedy)
	}
	return hint.Errorf(remedy, "no JSON object: %s", record.Excerpt(line))
}

// jsonReader reads JSON Lines.
type jsonReader struct {
	keyedFields
	keepsTypes bool
}

func newJSONReader(o Options) (Reader, error) {
	return explode(&jsonReader{keepsTypes: o.To == o.From}, o.Explode), nil
}

func (r *jsonReader) Settle(first *record.Origin) error {
	r.settle(first, leafPaths(first.First), r.NewStage)
	if r.keepsTypes {
		first.KeepTypes(r.typeInFirst)
	}
	return nil
}

func (r *jsonReader) IsRecord(line []byte) bool {
	d := new(jx.Decoder)
	return readObject(d, line, d.Skip) == nil
}

func (r *jsonReader) typeInFirst(name string) schema.Type {
	p := newJSONParser([]*keyedColumn{{key: record.Value(name)}}, false)
	switch _, err := p.appendRecord(nil, r.first.First); {
	case err != nil || p.values[0] == nil || p.values[0][0] == 'n':
		return schema.Unknown
	case p.values[0][0] == '"':
		return schema.Text
	}
	return schema.Literal
}

func (r *jsonReader) NewStage() record.Stage {
	return r.counting(newJSONParser(r.columns(), r.first.IsClosed()).convert)
}

// leafPaths returns the paths in a line of JSON, or nil if it is bad. It does not go into arrays.
func leafPaths(line []byte) (paths []string) {
	const deepest = 16 // a deeper object is one value
	d := new(jx.Decoder)
	var visit func(prefix string, depth int) error
	visit = func(prefix string, depth int) error {
		return d.Obj(func(d *jx.Decoder, key string) (err error) {
			path, before := prefix+key, len(paths)
			if d.Next() == jx.Object && depth < deepest {
				err = visit(path+".", depth+1)
			} else {
				err = d.Skip()
			}
			if len(paths) == before {
				paths = append(paths, path)
			}
			return err
		})
	}
	if readObject(d, line, func() error { return visit("", 1) }) != nil {
		return nil
	}
	return paths
}
