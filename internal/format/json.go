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
	remedy, text := record.SkipBadRemedy, bytes.TrimSpace(line)
	if fault, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(line, new(json.RawMessage))); ok && bytes.HasPrefix(text, []byte("{")) {
		return hint.With(fmt.Errorf("bad JSON at byte %d: %w", fault.Offset, fault), remedy)
	}
	return hint.Errorf(remedy, "no JSON object: %s", record.Excerpt(line))
}

// deepestPath is how many keys the name of a field has at most, where all fields are needed.
const deepestPath = 16

// jsonReader reads JSON Lines, and documents that have been put on lines.
type jsonReader struct {
	keyedFields
	keepsTypes bool
}

func newJSONReader(o Options) (Reader, error) {
	return withRenames(explode(&jsonReader{keepsTypes: o.To == o.From}, o.Explode), o.Renames), nil
}

func (r *jsonReader) Settle(first *record.Origin) error {
	var paths []string
	if r.IsRecord(first.First) {
		paths = leafPaths(bytes.TrimSpace(first.First), r.depth())
	}
	r.settle(first, paths, r.NewStage)
	if r.keepsTypes {
		first.KeepTypes(r.typeInFirst)
	}
	return nil
}

// depth returns how many keys a field's name may have, where all are needed.
func (r *jsonReader) depth() int {
	if r.keepsTypes { // objects stay whole
		return 1
	}
	return deepestPath
}

// Keys implements Keyed.
func (r *jsonReader) Keys(line []byte, note func(key []byte, isEmpty bool)) {
	w, _ := pathWalkers.Get().(*pathWalker)
	defer pathWalkers.Put(w)
	if w.walk(line, r.depth()) {
		w.each(note)
		return
	}
	for _, object := range objectsOn(line) {
		r.Keys(object, note)
	}
}

func (r *jsonReader) IsRecord(line []byte) bool {
	d := new(jx.Decoder)
	return readObject(d, line, d.Skip) == nil
}

func (r *jsonReader) typeInFirst(name string) schema.Type {
	p := newJSONParser([]*keyedColumn{{key: record.Value(name)}}, false)
	_, err := p.appendRecord(nil, r.first.First)
	switch value := p.values[p.slots[0]]; {
	case err != nil || value == nil || value[0] == 'n':
		return schema.Unknown
	case value[0] == '"':
		return schema.Text
	}
	return schema.Literal
}

func (r *jsonReader) NewStage() record.Stage {
	return r.counting(newJSONParser(r.columns(), r.first.IsClosed()).convert)
}
