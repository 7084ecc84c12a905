package expr

import (
	"cmp"
	"fmt"

	"mrtools/internal/hint"
	"mrtools/internal/schema"
)

// firstTagged is the column of the first result of Tag. Those have no place among the fields.
const firstTagged = 2 * FirstAdded

// Tag returns a column in which each value of the given one keeps the type that it has in JSON; see schema.Tagged.
// Those of the usual type get no tag. It is the same column unless the job goes from JSON to JSON, and the type can differ from record to record.
func (p *Program) Tag(column int, usual schema.Type) int {
	v := p.valueOfAnyType(column)
	if v == nil {
		return column
	}
	tagged := &value{node: p.taggedText(v, usual), json: usual | schema.Tagged, label: v.label}
	p.tagged = append(p.tagged, &setField{name: p.Column(column).Name, column: firstTagged + len(p.tagged), value: tagged})
	return firstTagged + len(p.tagged) - 1
}

// valueOfAnyType returns nil, unless the job goes from JSON to JSON and a column's type can differ from record to record.
func (p *Program) valueOfAnyType(column int) *value {
	v := p.valueOf(column)
	for v.set != nil {
		v = v.set
	}
	if !p.origin.KeepsTypes() || !v.isField && v.branches == nil && v.tagged == nil {
		return nil
	}
	return v
}

// RequireType is for a column that cannot have tags. It makes a record bad if its value would change its type, in a
// column of the given one. That may be changed until the first record is evaluated. Empty values pass.
func (p *Program) RequireType(column int, kind *schema.Type, remedy string) {
	v := p.valueOfAnyType(column)
	if v == nil {
		return
	}
	errString := hint.Errorf(remedy, "is a string, but would be written without its quotes")
	errLiteral := hint.Errorf(remedy, "is not a string, but would be written as one")
	label := cmp.Or(p.Column(column).Name, v.label)
	p.actions = append(p.actions, action{node: p.node(operation{name: fmt.Sprintf("require %p", kind), label: label, run: func(s *step) {
		for i := range s.scope.rows {
			switch text, own := (schema.Text | schema.Tagged).Untag(s.in[0].texts.At(i)); {
			case len(text) == 0 || kind.IsString(text) == (own == schema.Text):
			case own == schema.Text:
				s.fail(i, errString)
			default:
				s.fail(i, errLiteral)
			}
		}
	}}, p.taggedText(v, schema.Text))})
}

func (p *Program) taggedText(v *value, usual schema.Type) *node {
	key := taggedKey{v, usual}
	if p.taggedNodes[key] != nil { // a chain of fields may use each one twice
		return p.taggedNodes[key]
	}
	var n *node
	switch b := v.branches; {
	case v.tagged != nil:
		n = v.tagged
	case v.set != nil:
		n = p.hoist(p.taggedText(v.set, usual))
	case b != nil:
		n = p.choose(textForm, b.test, p.taggedText(b.yes, usual), p.taggedText(b.no, usual))
	default:
		n = p.tagLeaf(v, usual)
	}
	if p.taggedNodes == nil {
		p.taggedNodes = map[taggedKey]*node{}
	}
	p.taggedNodes[key] = n
	return n
}

type taggedKey struct {
	value *value
	usual schema.Type
}

// tagLeaf takes the type of a field from its spelling in the input, and that of any other value from its kind.
func (p *Program) tagLeaf(v *value, usual schema.Type) *node {
	texts := p.text(v)
	spelled, own := texts, v.json
	if v.isField {
		copied, _ := p.origin.ParseCopied(schema.Escape(p.origin.Column(texts.column).Name)) // any name will do
		spelled, own = p.columnText(copied[0].First), p.origin.Column(copied[0].First).Type
	}
	isString := own.IsString
	if own == schema.JSON {
		isString = func(field []byte) bool { return len(field) > 0 && field[0] == '"' }
	}
	return p.node(operation{name: fmt.Sprint("tag", own, usual), form: textForm, label: v.label, run: func(s *step) {
		data, spans := s.newTexts()
		for i := range spans {
			from := len(data)
			data = usual.AppendTagged(data, s.in[0].texts.At(i), isString(s.in[1].texts.At(i)))
			spans[i] = Span{From: uint32(from), To: uint32(len(data))}
		}
		s.endUncounted(data)
	}}, texts, spelled)
}

// SetAsText spells the option that makes a string of each value of a field.
func SetAsText(name string) string {
	return "--set " + hint.Quote(name+"=text("+spellField(name)+")")
}
