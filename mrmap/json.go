package mrmap

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"mrtools/internal/hint"
	"mrtools/internal/record"
)

// jsonPaths gives a column to each path that is asked for.
type jsonPaths struct {
	nodes   map[string]*pathNode // by path
	root    pathNode
	columns []*pathNode
	closed  bool // a record with other paths is bad
	anyRead atomic.Bool
}

// pathNode is a path, or the start of one. A key may hold dots, so a.b.c is a child of a.b, of a and of the root.
type pathNode struct {
	path     string
	column   int // -1 if only its children are asked for
	children map[string]*pathNode
	few      []pathKey // the first children again: to compare a few keys is faster than to hash one
	seen     atomic.Bool
}

type pathKey struct {
	key  string
	node *pathNode
}

const fewKeys = 8

func (p *plan) addJSONReader(first *record.Origin) error {
	paths := &jsonPaths{nodes: map[string]*pathNode{}, root: pathNode{column: -1}}
	shape, firstPaths := shapeOf(nil, '\t'), leafPaths(first.First)
	listOf := func(names []string) (list record.List) {
		for _, name := range names {
			column := paths.columnOf(name)
			list = append(list, record.Range{First: column, End: column + 1})
		}
		shape.SetNames(paths.names())
		return list
	}
	p.lookUp = func(text string) (record.List, error) { return listOf(strings.Split(text, ",")), nil }
	p.allFields = func() record.List {
		paths.closed = true
		return listOf(firstPaths)
	}
	p.finalCheck = func() error { return paths.checkSeen(firstPaths) }
	p.add(shape, func() stage { return (&jsonParser{paths: paths}).run })
	if p.Fields == "" && p.WordsOf == "" && first.First != nil && firstPaths == nil && p.Input.Skips != nil {
		return errors.New("the first record names no fields; choose them with -f")
	}
	return nil
}

func (j *jsonPaths) columnOf(path string) int {
	node := j.nodeOf(path)
	if node.column < 0 {
		node.column, j.columns = len(j.columns), append(j.columns, node)
	}
	return node.column
}

func (j *jsonPaths) nodeOf(path string) *pathNode {
	if j.nodes[path] == nil {
		node := &pathNode{path: path, column: -1}
		j.nodes[path] = node
		j.root.adopt(path, node)
		for i := range len(path) {
			if path[i] == '.' {
				j.nodeOf(path[:i]).adopt(path[i+1:], node)
			}
		}
	}
	return j.nodes[path]
}

func (n *pathNode) adopt(key string, child *pathNode) {
	if n.children == nil {
		n.children = map[string]*pathNode{}
	}
	n.children[key] = child
	if len(n.few) <= fewKeys {
		n.few = append(n.few, pathKey{key, child})
	}
}

// child returns nil if nothing under key is asked for.
func (n *pathNode) child(key []byte) *pathNode {
	if len(n.few) > fewKeys {
		return n.children[string(key)]
	}
	for _, child := range n.few {
		if child.key == string(key) {
			return child.node
		}
	}
	return nil
}

func (j *jsonPaths) names() (names []string) {
	for _, node := range j.columns {
		names = append(names, string(appendValue(nil, []byte(node.path))))
	}
	return names
}

func (j *jsonPaths) checkSeen(firstPaths []string) error {
	for _, node := range j.columns {
		if j.anyRead.Load() && !node.seen.Load() {
			const mostShown = 30
			shown := strings.Join(firstPaths[:min(len(firstPaths), mostShown)], ", ")
			return hint.Errorf("the first record has "+shown, "no record has the field %q", node.path)
		}
	}
	return nil
}

// leafPaths returns the paths in a line of JSON, or nil if it is bad. It does not go into arrays.
func leafPaths(line []byte) (paths []string) {
	const deepest = 16 // a deeper object is one value
	var p jsonParser
	p.start(append(slices.Clip(line), '\n'))
	if _, err := p.record(0, len(line), nil); err != nil {
		return nil
	}
	var visit func(at int, prefix string, depth int)
	visit = func(at int, prefix string, depth int) {
		for at = p.skipSpace(at + 1); p.data[at] == '"'; at = p.skipSpace(at + 1) {
			keyEnd, _ := p.text(at)
			path := prefix + string(appendUnescaped(nil, p.data[at+1:keyEnd-1], appendPlainByte))
			at = p.skipSpace(p.skipSpace(keyEnd) + 1)
			if p.data[at] == '{' && p.data[p.skipSpace(at+1)] != '}' && depth < deepest {
				visit(at, path+".", depth+1)
			} else {
				paths = append(paths, path)
			}
			if at = p.skipSpace(p.value(at, nil)); p.data[at] != ',' {
				return
			}
		}
	}
	visit(p.skipSpace(0), "", 1)
	return paths
}

func (p *jsonParser) run(in, out *record.Block) error {
	p.start(in.Data)
	p.spans = slices.Grow(p.spans[:0], len(p.paths.columns))[:len(p.paths.columns)]
	err := parseLines(&p.lines, in, out, func(out []byte, start, end int) ([]byte, error) {
		clear(p.spans)
		if at, err := p.record(start, end, &p.paths.root); err != nil {
			return nil, explainJSON(p.data[start:end], at-start, err)
		}
		for column, span := range p.spans {
			if span.end > 0 {
				out = p.appendField(out, span)
				if seen := &p.paths.columns[column].seen; !seen.Load() {
					seen.Store(true)
				}
			}
			out = append(out, '\t')
		}
		return out, nil
	})
	if len(out.Data) > 0 {
		p.paths.anyRead.Store(true)
	}
	return err
}

// appendField appends a string's text, nothing for null, and any other value as it was written.
func (p *jsonParser) appendField(out []byte, s span) []byte {
	switch value := p.data[s.start:s.end]; value[0] {
	case 'n':
		return out
	case '{', '[':
		return appendValue(out, value)
	case '"':
		if p.nextStop(s.start+1) < s.end-1 {
			return appendUnescaped(out, value[1:len(value)-1], appendByte)
		}
		return append(out, value[1:len(value)-1]...)
	default:
		return append(out, value...)
	}
}

func explainJSON(line []byte, at int, cause error) error {
	text := strings.TrimSpace(string(line[:min(len(line), 64)]))
	switch {
	case errors.Is(cause, errOtherPath):
		return hint.Errorf("choose the fields with -f", "%w: %s", cause, record.Excerpt(line[at:]))
	case strings.HasPrefix(text, "["):
		return hint.Errorf("JSON Lines has one object on each line; convert an array with jq -c '.[]'", "%w: %s", cause, record.Excerpt(line))
	case text == "{":
		return hint.Errorf("JSON Lines has one object on each line; convert indented JSON with jq -c .", "the object does not end on its line")
	}
	where := "the end of the line"
	if at < len(line) {
		where = "byte " + strconv.Itoa(at+1) + ": " + record.Excerpt(line[at:])
	}
	return hint.Errorf("correct the line, or leave such lines out with --skip-bad", "%w at %s", cause, where)
}
