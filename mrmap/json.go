package mrmap

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/valyala/fastjson"

	"mrtools/internal/hint"
	"mrtools/internal/record"
)

// mostCommas bounds the values of one line, each of which costs the parser about a hundred bytes.
const mostCommas = 4_000_000

// jsonReader makes fields of the wanted paths.
type jsonReader struct {
	paths  *jsonPaths
	parser fastjson.Parser
	lines  record.Table

	// What the record at hand has.
	values [][]byte // by column
	found  []bool
	strays []string // paths that no column holds
}

// parseObject lets gjson judge the line: fastjson is the faster at finding values, but accepts much that is not JSON.
func parseObject(parser *fastjson.Parser, line []byte) (*fastjson.Value, error) {
	if len(line) > mostCommas && bytes.Count(line, []byte(",")) > mostCommas {
		return nil, errors.New("the line has more than the limit of 4 million commas")
	}
	value, err := parser.ParseBytes(line) // first, since it alone limits the depth
	if err != nil || !gjson.ValidBytes(line) || value.Type() != fastjson.TypeObject {
		return nil, explainJSON(line)
	}
	return value, nil
}

func explainJSON(line []byte) error {
	const oneEach = "JSON Lines has one object on each line; convert "
	remedy, text := "correct the line, or leave such lines out with --skip-bad", bytes.TrimSpace(line)
	switch {
	case bytes.HasPrefix(text, []byte("[")):
		remedy = oneEach + "an array with jq -c '.[]'"
	case string(text) == "{":
		remedy = oneEach + "indented JSON with jq -c ."
	}
	if !bytes.HasPrefix(text, []byte("{")) {
		return hint.Errorf(remedy, "no JSON object: %s", record.Excerpt(line))
	}
	if fault, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(line, &struct{}{})); ok {
		return hint.Errorf(remedy, "bad JSON at byte %d: %w", fault.Offset, fault)
	}
	return fmt.Errorf("the JSON is nested deeper than the limit of %d", fastjson.MaxDepth)
}

func (r *jsonReader) run(in, out *record.Block) error {
	if r.values == nil {
		r.values, r.found = make([][]byte, len(r.paths.columns)), make([]bool, len(r.paths.columns))
	}
	err := parseLines(&r.lines, in, out, r.appendRecord)
	if len(out.Data) > 0 {
		r.paths.anyRead.Store(true)
	}
	return err
}

func (r *jsonReader) appendRecord(out, line []byte) ([]byte, error) {
	object, err := parseObject(&r.parser, line)
	if err != nil {
		return nil, err
	}
	clear(r.found)
	r.strays = r.strays[:0]
	if r.visit(object, &r.paths.root, r.paths.closed); len(r.strays) > 0 {
		return nil, hint.Errorf("choose the fields with -f", "a field that the first record lacks: %q", r.strays[0])
	}
	for column, value := range r.values {
		if r.found[column] {
			out = appendValue(out, value)
			if seen := &r.paths.columns[column].seen; !seen.Load() {
				seen.Store(true)
			}
		}
		out = append(out, '\t')
	}
	return out, nil
}

// visit notes the wanted values at and under a path. closed says that no other may be there.
func (r *jsonReader) visit(value *fastjson.Value, node *pathNode, closed bool) {
	kind := value.Type()
	if node.column >= 0 {
		text := r.values[node.column][:0]
		if kind == fastjson.TypeString {
			text = append(text, value.GetStringBytes()...)
		} else if kind != fastjson.TypeNull {
			text = value.MarshalTo(text)
		}
		r.values[node.column], r.found[node.column], closed = text, true, false
	}
	switch {
	case node.children == nil && !closed:
	case kind == fastjson.TypeObject:
		value.GetObject().Visit(func(key []byte, member *fastjson.Value) {
			if child := node.child(key); child != nil {
				r.visit(member, child, closed)
			} else if closed {
				r.strays = append(r.strays, strings.TrimPrefix(node.path+"."+string(key), "."))
			}
		})
	case closed && kind != fastjson.TypeNull:
		r.strays = append(r.strays, node.path)
	case kind == fastjson.TypeArray:
		var digits [20]byte
		for i, element := range value.GetArray() {
			if child := node.child(strconv.AppendInt(digits[:0], int64(i), 10)); child != nil {
				r.visit(element, child, false)
			}
		}
	}
}

// leafPaths returns the paths in a line of JSON, or nil if it is bad. It does not go into arrays.
func leafPaths(line []byte) (paths []string) {
	const deepest = 16 // a deeper object is one value
	var visit func(object *fastjson.Value, prefix string, depth int)
	visit = func(object *fastjson.Value, prefix string, depth int) {
		object.GetObject().Visit(func(key []byte, member *fastjson.Value) {
			if inner := member.GetObject(); inner != nil && inner.Len() > 0 && depth < deepest {
				visit(member, prefix+string(key)+".", depth+1)
			} else {
				paths = append(paths, prefix+string(key))
			}
		})
	}
	if object, err := parseObject(new(fastjson.Parser), line); err == nil {
		visit(object, "", 1)
	}
	return paths
}
