package parquet

import (
	"errors"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

type shape int

const (
	scalar shape = iota
	object
	array
	pairs // a map: an array of objects of a key and, unless all are null, a value
	variant
	constant // it is not in the file
)

// levels are the definition and repetition levels of a place in the schema.
type levels struct{ def, rep uint32 }

// A node is a value as JSON shows it, without the groups that only wrap a list's elements.
type node struct {
	name     string
	shape    shape
	repeated bool // it is a repeated field, and not a group that is annotated as a list
	levels        // below def the value is null. The levels of an array's elements are one higher.
	children []*node
	leaves   []*leaf
	text     string // of a constant
}

// A leaf is a stored column.
type leaf struct {
	index    int // in a row group
	levels       // the greatest
	physical format.Type
	width    int // of a plain value; 0 if that varies
	meaning
}

func (l *leaf) isInteger() bool { return l.physical == format.Int32 || l.physical == format.Int64 }

// isVerbatim reports whether the stored bytes are the text.
func (l *leaf) isVerbatim() bool { return !l.isInteger() && l.printBytes == nil }

func (l *leaf) widen(n int32) int64 {
	if l.isUnsigned {
		return int64(uint32(n))
	}
	return int64(n)
}

type schemaParser struct {
	elements []format.SchemaElement
	leaves   []*leaf
	err      error
}

func parseSchema(elements []format.SchemaElement) (fields []*node, leaves int, err error) {
	p := &schemaParser{elements: elements}
	fields = p.children(p.next(), levels{}, 0)
	if p.err == nil && len(p.elements) > 0 {
		p.err = damaged("the schema has more than one root")
	}
	return fields, len(p.leaves), p.err
}

func (p *schemaParser) next() *format.SchemaElement {
	if len(p.elements) == 0 {
		p.err = damaged("the schema is cut short")
		return new(format.SchemaElement)
	}
	element := &p.elements[0]
	p.elements = p.elements[1:]
	return element
}

func (p *schemaParser) children(group *format.SchemaElement, at levels, depth int) (children []*node) {
	const deepest = 200
	if depth > deepest {
		p.err = errors.New("the schema is nested more than 200 deep")
	}
	for i := int32(0); i < group.NumChildren.V && p.err == nil; i++ {
		children = append(children, p.field(p.next(), at, depth+1))
	}
	return children
}

func (p *schemaParser) field(e *format.SchemaElement, at levels, depth int) *node {
	switch e.RepetitionType.V {
	case format.Repeated:
		element := p.value(e, levels{at.def + 1, at.rep + 1}, depth)
		return &node{name: e.Name, shape: array, repeated: true, levels: at, children: []*node{element}, leaves: element.leaves}
	case format.Optional:
		at.def++
	}
	return p.value(e, at, depth)
}

func (p *schemaParser) value(e *format.SchemaElement, at levels, depth int) *node {
	n, first := &node{name: e.Name, levels: at}, len(p.leaves)
	if e.NumChildren.V == 0 && e.Type.Valid {
		p.leaves = append(p.leaves, newLeaf(e, first, at))
	} else {
		n.shape, n.children = object, p.children(e, at, depth)
		n.unwrap(e)
	}
	n.leaves = p.leaves[first:]
	return n
}

// unwrap makes a group what its annotation says, by the rules for old and new layouts in LogicalTypes.md.
func (n *node) unwrap(e *format.SchemaElement) {
	if is[*format.VariantType](e) {
		n.shape = variant
	}
	if len(n.children) != 1 || !n.children[0].repeated {
		return
	}
	element := n.children[0].children[0]
	switch {
	case is[*format.ListType](e) || converted(e, deprecated.List):
		wrapsOne := element.shape == object && len(element.children) == 1 && !element.children[0].repeated
		if hasOldName := element.name == "array" || element.name == n.name+"_tuple"; wrapsOne && !hasOldName {
			element = element.children[0]
		}
		n.shape, n.children = array, []*node{element}
	case (is[*format.MapType](e) || converted(e, deprecated.Map, deprecated.MapKeyValue)) && element.shape == object && len(element.children) <= 2:
		n.shape, n.children = pairs, element.children
	}
}

// members returns the fields within a struct at any depth, named by their paths.
func (n *node) members() (members []*node) {
	for i := 0; i < len(n.children) && n.shape == object; i++ {
		member := *n.children[i]
		member.name = n.name + "." + member.name
		members = append(append(members, &member), member.members()...)
	}
	return members
}

// withDecimals returns a field whose numbers are printed with at least so many decimals, and no zeros after those.
// So one number is one text in all of a job's files, whatever their scales.
func (n *node) withDecimals(least int) *node {
	if n.shape != scalar || n.leaves[0].kind != Number || n.leaves[0].scale == least {
		return n
	}
	field, stored, changed := *n, n.leaves[0], *n.leaves[0]
	changed.isPlainInteger = false
	changed.printInteger = func(dst []byte, value int64) []byte {
		return setDecimals(stored.printInteger(dst, value), len(dst), least)
	}
	changed.printBytes = func(dst, value []byte) []byte { return setDecimals(stored.printBytes(dst, value), len(dst), least) }
	field.leaves = []*leaf{&changed}
	return &field
}

// unreadable returns why the values cannot be printed, if they cannot.
func (n *node) unreadable() error {
	switch {
	case n.shape == variant:
		return errors.New("the VARIANT type cannot be read")
	case len(n.leaves) == 0:
		return damaged("a group has no columns")
	case n.shape == scalar:
		return n.leaves[0].err
	}
	for _, child := range n.children {
		if err := child.unreadable(); err != nil {
			return err
		}
	}
	return nil
}
