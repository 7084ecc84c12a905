package format

// jsonPaths gives a slot to each path that is asked for.
type jsonPaths struct {
	nodes     map[string]*pathNode // by path
	root      pathNode
	slotCount int
}

// pathNode is a path, or the start of one. A key may hold dots, so a.b.c is a child of a.b, of a and of the root.
type pathNode struct {
	path     string
	slot     int // -1 if only its children are asked for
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
	if node.slot < 0 {
		node.slot = j.slotCount
		j.slotCount++
	}
	return node.slot
}

func (j *jsonPaths) nodeOf(path string) *pathNode {
	if j.nodes[path] == nil {
		node := &pathNode{path: path, slot: -1}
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
