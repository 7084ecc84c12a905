package aggregate

import (
	"fmt"
	"strings"

	"mrtools/internal/hint"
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
	for item := range strings.SplitSeq(list, ",") {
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

// IsList reports whether the aggregate is a list of values.
func (s Spec) IsList() bool { return findOp(s.Op).result == joinedResult }

// IsNumber reports whether the aggregate is always a number, or empty.
func (s Spec) IsNumber() bool { return findOp(s.Op).result == numberResult }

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
