package format

// jsonPaths gives a slot to each path that is asked for, and to each start of one.
type jsonPaths struct {
	nodes   map[string]*pathNode // by path
	root    pathNode
	objects int // the nodes that have children
}

// pathNode is a path, or the start of one. A key may hold dots, so a.b.c is a child of a.b, of a and of the root.
type pathNode struct {
	path     string
	slot     int
	wanted   bool   // else only its children are
	bit      uint64 // of one that has children. Beyond 64 of those, several share one
	children map[string]*pathNode
	few      []pathKey // the first children again: to compare a few keys is faster than to hash one
}

type pathKey struct {
	key  string
	node *pathNode
}

const fewKeys = 8

func (j *jsonPaths) slotOf(path string) int {
	node := j.nodeOf(path)
	node.wanted = true
	return node.slot
}

func (j *jsonPaths) nodeOf(path string) *pathNode {
	if j.nodes[path] == nil {
		node := &pathNode{path: path, slot: len(j.nodes)}
		j.nodes[path] = node
		j.root.adopt(path, node)
		for i := range len(path) {
			if path[i] == '.' {
				parent := j.nodeOf(path[:i])
				if parent.children == nil {
					parent.bit = 1 << (j.objects % 64)
					j.objects++
				}
				parent.adopt(path[i+1:], node)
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
