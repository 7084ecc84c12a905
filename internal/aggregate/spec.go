package aggregate

import (
	"fmt"
	"strings"

	"mrtools/internal/expr"
	"mrtools/internal/hint"
	"mrtools/internal/schema"
)

// Spec is one aggregate, as the user wrote it.
type Spec struct {
	Op    string
	Field string // "" for count
	Name  string // "" unless it was renamed
}

// ParseSpecs reads a list such as "count,total=sum:bytes,p99:3".
func ParseSpecs(list string) ([]Spec, error) {
	var specs []Spec
	for more := true; more; {
		var item string
		item, list, more = cutSpec(list)
		var spec Spec
		var hasField, renamed bool
		spec.Op, spec.Field, hasField = strings.Cut(item, ":")
		if spec.Name, spec.Op, renamed = strings.Cut(spec.Op, "="); !renamed {
			spec.Name, spec.Op = "", spec.Name
		}
		spec.Op = strings.TrimSpace(spec.Op)
		switch {
		case renamed && spec.Name == "":
			return nil, fmt.Errorf("bad aggregate %q: the name is empty", item)
		case spec.Op == countName && hasField:
			return nil, hint.Errorf("count counts records; distinct:FIELD counts different values", "bad aggregate %q: count takes no field", item)
		case findOp(spec.Op) == nil:
			return nil, hint.Errorf("an aggregate is count, or OP:FIELD with OP one of "+strings.Replace(FieldOps(), percentileName, "p0..p100", 1), "unknown aggregate %q", item)
		case spec.Op != countName && spec.Field == "":
			return nil, hint.Errorf("write "+spec.Op+":FIELD, as in "+spec.Op+":2", "bad aggregate %q: it needs a field", item)
		}
		specs = append(specs, spec)
	}
	return specs, nil
}

// cutSpec cuts a list at the comma after its first aggregate. An expression may hold commas of its own.
func cutSpec(list string) (item, rest string, more bool) {
	item, rest, more = strings.Cut(list, ",")
	if _, field, _ := strings.Cut(item, ":"); more && strings.HasPrefix(field, "(") {
		end := len(item) - len(field)
		end += expr.ParenthesesLength(list[end:])
		if end > len(item) && (end == len(list) || list[end] == ',') {
			return list[:end], list[min(end+1, len(list)):], end < len(list)
		}
	}
	return item, rest, more
}

// SpecOf returns the aggregate of an op. If that needs a field, it has one of no meaning.
func SpecOf(op string) (spec Spec, ok bool) {
	spec.Op = op
	if op != countName {
		spec.Field = "1"
	}
	return spec, findOp(op) != nil
}

// IsExpression reports whether a field is spelled as an expression. It may still be a column's name.
func IsExpression(field string) bool {
	return strings.HasPrefix(field, "(") && strings.HasSuffix(field, ")")
}

// Type returns that of the aggregate, given its field's.
func (s Spec) Type(field schema.Type) schema.Type {
	switch op := findOp(s.Op); {
	case op.takesTimes && field == schema.Time:
		return field
	case op.takesTimes && field != schema.Number:
		return schema.Literal
	case op.result == numberResult:
		return schema.Number
	case op.result == joinedResult:
		return schema.Text
	}
	return field
}

// TakesTimes reports whether the aggregate picks one of its values, which may be numbers or times.
func (s Spec) TakesTimes() bool { return findOp(s.Op).takesTimes }

// IsList reports whether the aggregate is a list of values.
func (s Spec) IsList() bool { return findOp(s.Op).result == joinedResult }

// ForText returns the aggregate that does for text what this one does for numbers.
func (s Spec) ForText() (twin Spec, ok bool) {
	s.Op = findOp(s.Op).forText
	return s, s.Op != ""
}

// String returns the aggregate without its name.
func (s Spec) String() string {
	if s.Field == "" {
		return s.Op
	}
	return s.Op + ":" + s.Field
}

// Heading returns the aggregate's name in a header, given that of its field.
func (s Spec) Heading(field string) string {
	switch {
	case s.Name != "":
		return s.Name
	case s.Field == "":
		return s.Op
	}
	return field + "_" + s.Op
}

// Operands returns the fields of some aggregates, as lists, and the expressions that stand in the place of fields.
func Operands(specs []Spec) (lists, expressions []string) {
	for _, spec := range specs {
		if IsExpression(spec.Field) {
			expressions = append(expressions, spec.Field)
		} else if spec.Field != "" {
			lists = append(lists, spec.Field)
		}
	}
	return lists, expressions
}
