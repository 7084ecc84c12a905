package encode

import (
	"fmt"
	"slices"

	"mrtools/internal/vector"
)

// Column is what is known of a column before its values.
type Column struct {
	Name     string
	Type     Type // it is tried first, if there is one
	IsChosen bool // by the user, so that a value that does not fit it is an error

	NoNumbers   bool // its values are text, even if they look like numbers
	OnlyNumbers bool // its values are numbers, whose spelling means nothing
	Booleans    bool // true and false are not text
}

// candidates are the types that a column may still have, narrowest first. The last is binary, which takes all.
//
// A chunk is stored as the first of them. Only if that fails are others tried. So the
// type is the narrowest that all chunks fit, in whichever order they come.
type candidates struct {
	types           []Type
	whole, decimals int // the most digits on each side of a point
	spellings       spellings
}

// A decimal of these sizes gets its scale from the values.
const narrowDecimal, wideDecimal = "decimal(18,0)", "decimal(38,0)"

func newCandidates(c Column) candidates {
	if c.IsChosen {
		return candidates{types: []Type{c.Type}}
	}
	var names []string
	if c.Booleans {
		names = append(names, "boolean")
	}
	if !c.NoNumbers {
		names = append(names, "integer", narrowDecimal, "double", wideDecimal)
	}
	names = append(names, "date", "timestamp", "timestamptz", "timestamp(ns)", "timestamptz(ns)", "text", "binary")
	if c.Type.class == text {
		names = []string{"binary"}
	}
	var types []Type
	if c.Type.class != none {
		types = append(types, c.Type)
	}
	for _, name := range names {
		t, _ := ParseType(name) // they are valid
		t.isOpen = t.class == fixedPoint
		types = append(types, t)
	}
	return candidates{types: types, spellings: spellings{matter: !c.OnlyNumbers}}
}

// best returns the narrowest type that is left.
func (c candidates) best() Type {
	t := c.types[0]
	if t.isOpen {
		t.scale, t.spelling = c.decimals, fmt.Sprintf("decimal(%d,%d)", t.size, c.decimals)
	}
	return t
}

// onlyText is for a column of which nothing is known.
func onlyText() candidates { return candidates{types: []Type{{class: text, spelling: "text"}}} }

// widenFor returns the candidates from the first that some values fit.
func (c candidates) widenFor(fields *vector.Texts, scratch *values) candidates {
	for c = c.countDigits(fields).noteSpellings(fields); scratch.parse(fields, c.best(), false) >= 0; {
		c.types = c.types[1:]
	}
	return c
}

// countDigits leaves the decimals only if all values are plain numbers that fit them.
func (c candidates) countDigits(fields *vector.Texts) candidates {
	for i := 0; i < len(fields.Spans) && slices.ContainsFunc(c.types, func(t Type) bool { return t.isOpen }); i++ {
		if field := fields.At(i); len(field) > 0 {
			whole, decimals, isPlain := plainDigits(field)
			c.whole, c.decimals = max(c.whole, whole), max(c.decimals, decimals)
			if !isPlain {
				c.types = slices.DeleteFunc(slices.Clone(c.types), func(t Type) bool { return t.isOpen })
			}
		}
	}
	return c.merge(c)
}

// merge returns the candidates that both leave.
func (c candidates) merge(other candidates) candidates {
	c.whole, c.decimals = max(c.whole, other.whole), max(c.decimals, other.decimals)
	c.spellings.written |= other.spellings.written
	c.spellings.shorter |= other.spellings.shorter
	c.types = slices.DeleteFunc(slices.Clone(c.types), func(t Type) bool {
		return !slices.Contains(other.types, t) || c.spellings.ruleOut(t) || t.isOpen && c.whole+c.decimals > t.size
	})
	return c
}
