package aggregate

import (
	"fmt"
	"slices"
	"strings"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
)

// Spec is one aggregate, as the user wrote it.
type Spec struct {
	Op    string
	Field string // "" for count
	Name  string // "" unless it was renamed
}

var (
	numberOps = []string{"sum", "mean", "min", "max", "stddev", "median"}
	textOps   = []string{"first", "last", "mintext", "maxtext", "distinct", "collect", "unique"}
)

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
		_, isPercentile := spec.fraction()
		switch known := isPercentile || slices.Contains(numberOps, spec.Op) || slices.Contains(textOps, spec.Op); {
		case renamed && spec.Name == "":
			return nil, fmt.Errorf("bad aggregate %q: the name is empty", item)
		case spec.Op == "count" && hasField:
			return nil, hint.Errorf("count counts records; distinct:FIELD counts different values", "bad aggregate %q: count takes no field", item)
		case spec.Op != "count" && !known:
			return nil, hint.Errorf("an aggregate is count, or OP:FIELD with OP one of "+strings.Join(slices.Concat(numberOps, []string{"p0..p100"}, textOps), " "),
				"unknown aggregate %q", item)
		case known && spec.Field == "":
			return nil, hint.Errorf("write "+spec.Op+":FIELD, as in "+spec.Op+":2", "bad aggregate %q: it needs a field", item)
		}
		specs = append(specs, spec)
	}
	return specs, nil
}

// fraction returns the share of the values that lie below a percentile.
func (s Spec) fraction() (share decimal.Number, ok bool) {
	if s.Op == "median" {
		return decimal.New(5, 1), true
	}
	digits, ok := strings.CutPrefix(s.Op, "p")
	units, scale, isNumber := decimal.ParseSmall([]byte(digits))
	share = decimal.New(units, scale+2)
	return share, ok && isNumber && digits[0] != '-' && share.Compare(decimal.New(1, 0)) <= 0
}

// IsList reports whether the aggregate is a list of values.
func (s Spec) IsList() bool { return s.Op == "collect" || s.Op == "unique" }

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
