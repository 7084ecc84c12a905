package expr

// scope is some of a batch's rows: all, or those of its parent for which a test came out one way. What is
// evaluated in a scope has a value for just its rows, so no step has to pass over any.
type scope struct {
	parent *scope
	rows   []uint32 // in the table
	places []uint16 // among the parent's rows

	// Only for building.
	vectors  map[*node]*result
	children map[branch]*scope
}

type branch struct {
	test  *node
	holds uint8
}

func (s *scope) isWhole() bool { return len(s.rows) == len(s.parent.rows) }

// builder turns nodes into one thread's steps.
type builder struct {
	e     *Evaluator
	top   *scope // the rows that have passed the filters so far
	limit int    // with more steps than this it gives up

	expectsVectors bool
}

func newBuilder(e *Evaluator, limit int) *builder {
	e.all = &scope{vectors: map[*node]*result{}, children: map[branch]*scope{}}
	return &builder{e: e, top: e.all, limit: limit}
}

func (b *builder) addActions(actions []action) {
	for _, a := range actions {
		if a.isFilter {
			b.filter(a.node)
		} else {
			b.vector(a.node, b.top)
		}
	}
}

func (b *builder) filter(test *node) {
	if test.control == and {
		b.filter(test.args[0])
		b.filter(test.args[1])
		return
	}
	b.top = b.split(b.top, test, 1)
}

// split returns the scope of those rows for which a test gives holds.
func (b *builder) split(parent *scope, test *node, holds uint8) *scope {
	key := branch{test, holds}
	if parent.children[key] == nil {
		tests, child := b.vector(test, parent), newScope(parent)
		var store scopeStore
		b.e.steps = append(b.e.steps, func() { child.keep(&store, tests.tests, holds) })
		parent.children[key] = child
	}
	return parent.children[key]
}

func newScope(parent *scope) *scope {
	return &scope{parent: parent, vectors: map[*node]*result{}, children: map[branch]*scope{}}
}

// vector returns where the values of n for the rows of a scope will be, and adds the steps that put them there.
func (b *builder) vector(n *node, in *scope) *result {
	if v := in.vectors[n]; v != nil {
		return v
	}
	if len(b.e.steps) > b.limit {
		return new(result)
	}
	s := &step{Evaluator: b.e, node: n, scope: in}
	run := n.run
	switch {
	case b.expectsVectors && (n.isStoredText() || n.isStoredNumber() && !in.inherits(n)):
		b.e.steps, in.vectors[n] = append(b.e.steps, startStored(s)), &s.out
		return &s.out
	case len(n.args) == 0 && !n.isColumn: // a constant is as quickly made again as gathered
	case in.inherits(n) || n.control == hoisted && in != b.top:
		s.in, run = []*result{b.vector(n, in.parent)}, gather
	case n.control == hoisted:
		in.vectors[n] = b.vector(n.args[0], in)
		return in.vectors[n]
	case n.control == choice:
		s.branches = [2]*scope{b.split(in, n.args[0], 1), b.split(in, n.args[0], 0)}
		s.in, run = []*result{b.vector(n.args[1], s.branches[0]), b.vector(n.args[2], s.branches[1])}, merge
	case n.control == and || n.control == or:
		s.branches[0] = b.split(in, n.args[0], bit(n.control == and))
		s.in, run = []*result{b.vector(n.args[0], in), b.vector(n.args[1], s.branches[0])}, finishJoin
	default:
		for _, arg := range n.args {
			s.in = append(s.in, b.vector(arg, in))
		}
	}
	if run == nil {
		b.e.steps = append(b.e.steps, n.start(s))
	} else {
		b.e.steps = append(b.e.steps, func() { run(s) })
	}
	in.vectors[n] = &s.out
	return &s.out
}

// inherits reports whether an enclosing scope has the values of n.
func (s *scope) inherits(n *node) bool {
	for s = s.parent; s != nil; s = s.parent {
		if s.vectors[n] != nil {
			return true
		}
	}
	return false
}

func bit(holds bool) uint8 {
	if holds {
		return 1
	}
	return 0
}
