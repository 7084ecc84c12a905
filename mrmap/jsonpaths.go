package mrmap

import (
	"errors"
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
	p.add(shape, func() stage { return newJSONReader(paths).run })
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
