// Package key encodes keys so that their bytes compare in the wanted order.
//
// Every encoded part ends itself, so parts can be joined, and is reversed by inverting its bytes.
package key

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// Flags are sort's ordering options.
type Flags struct {
	Numeric, General, Human, Month, Version, Random, Time bool
	Reverse, Fold, Dictionary, Printable                  bool
	SkipStartBlanks, SkipEndBlanks                        bool
}

// Part is one key, as sort's -k describes it. Fields and characters count from 0.
type Part struct {
	Flags
	StartField, StartChar int
	EndField              int // LineEnd, or the last field of the key
	EndChar               int // how many characters of EndField belong to the key; 0 means all

	Seed uint64         // of a Random order
	Zone *time.Location // of a Time that names none; nil is UTC
}

// LineEnd is the EndField of a key that runs to the end of the line.
const LineEnd = -1

// WholeLine is the key that sort uses when it is given none.
var WholeLine = Part{EndField: LineEnd}

// Columns returns the parts that put the given columns in key order.
func Columns(columns []int, format record.Format) []Part {
	parts := make([]Part, len(columns))
	for i, column := range columns {
		parts[i] = Part{StartField: column, EndField: column}
		parts[i].SkipStartBlanks = format.Blanks
	}
	return parts
}

// Set turns on the option with the given letter, and reports whether there is one.
func (f *Flags) Set(letter byte) bool {
	flags := [...]*bool{&f.Numeric, &f.General, &f.Human, &f.Month, &f.Version, &f.Reverse, &f.Fold, &f.Dictionary, &f.Printable, &f.SkipStartBlanks, &f.Random, &f.Time}
	i := strings.IndexByte("nghMVrfdibRt", letter)
	if i >= 0 {
		*flags[i] = true
	}
	return i >= 0
}

func (f *Flags) check() error {
	const exclusive, compatible = "nghMt", "VRdi" // the latter go with each other
	letters := ""
	for i, on := range []bool{f.Numeric, f.General, f.Human, f.Month, f.Time, f.Version, f.Random, f.Dictionary, f.Printable} {
		if on {
			letters += (exclusive + compatible)[i : i+1]
			if i >= len(exclusive) {
				break
			}
		}
	}
	if len(letters) > 1 {
		return fmt.Errorf("options -%s cannot be used together", letters)
	}
	return nil
}

// Parse reads the values of sort's -k. With a header they may also be NAME[:FLAGS],….
// Keys with no flags of their own take the global ones, and no keys means the whole line.
func Parse(specs []string, global Flags, origin *record.Origin) ([]Part, error) {
	var parts []Part
	for _, spec := range specs {
		parsed, err := parseSpec(spec, origin)
		if err != nil {
			return nil, err
		}
		for _, part := range parsed {
			if part.Flags == (Flags{}) {
				part.Flags = global
			}
			part.SkipStartBlanks = part.SkipStartBlanks || part.named && origin.Format.Blanks
			part.Time = part.Time || part.isPlainField() && origin.Column(part.StartField).Type == schema.Time
			parts = append(parts, part.Part)
		}
	}
	if len(specs) == 0 {
		parts = []Part{{Flags: global, EndField: LineEnd}}
	}
	for _, part := range parts {
		if err := part.check(); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

// isPlainField reports whether a part is one whole field, in no special kind of order.
func (p Part) isPlainField() bool {
	p.Reverse, p.SkipStartBlanks, p.SkipEndBlanks = false, false, false
	return p == Part{StartField: p.StartField, EndField: p.StartField}
}

type parsedPart struct {
	Part
	named bool
}

func parseSpec(spec string, origin *record.Origin) ([]parsedPart, error) {
	part, err := parsePositions(spec)
	named := origin.Declared() != nil || origin.IsKeyed()
	switch {
	case origin.MeansName(spec) || slices.ContainsFunc(schema.SplitList(spec), origin.MeansName):
		return parseNames(spec, origin)
	case err != nil && (named || isFlaggedColumns(spec)):
		return parseNames(spec, origin)
	case err != nil:
		return nil, hint.Errorf("a key is FIELD[.CHAR][FLAGS][,FIELD[.CHAR][FLAGS]], as in -k2,2nr", "bad key %q: %w", spec, err)
	case named && part.StartField >= origin.DeclaredWidth():
		return nil, origin.Explain(&schema.WidthError{Need: part.StartField + 1})
	}
	last := min(max(part.StartField, part.EndField), schema.MaxFields)
	if named {
		last = min(last, origin.DeclaredWidth()-1)
	}
	origin.Use.Note(schema.List{{First: part.StartField, End: last + 1}}, schema.Compare, true)
	return []parsedPart{{Part: part}}, nil
}

// isFlaggedColumns reports whether a spec is such as 2:nr or 1,3:t, which can only mean columns by their numbers.
func isFlaggedColumns(spec string) bool {
	for item := range strings.SplitSeq(spec, ",") {
		if column, _, _ := strings.Cut(item, ":"); column == "" || strings.Trim(column, "0123456789") != "" {
			return false
		}
	}
	return strings.Contains(spec, ":")
}

// parseNames reads NAME[:FLAGS],…. A name may itself hold commas and colons.
func parseNames(spec string, origin *record.Origin) (parts []parsedPart, err error) {
	items := schema.SplitList(spec)
	if name, _, _ := splitKey(spec, origin); origin.Has(name) && !schema.IsNumeric(name) {
		items = []string{spec}
	}
	for _, item := range items {
		name, flags, err := splitKey(item, origin)
		if err != nil {
			return nil, err
		}
		list, err := origin.ParseList(schema.Escape(name))
		if err != nil {
			return nil, err
		}
		for _, column := range list.Columns(origin.Width()) {
			parts = append(parts, parsedPart{Part{Flags: flags, StartField: column, EndField: column}, true})
		}
	}
	return parts, nil
}

func splitKey(item string, origin *record.Origin) (name string, flags Flags, err error) {
	colon := strings.LastIndexByte(item, ':')
	if colon < 0 || origin.Has(item) {
		return item, Flags{}, nil
	}
	_, isPosition := origin.Positions(item[:colon])
	switch {
	case cutFlags(item[colon+1:], &flags) == "":
		return item[:colon], flags, nil
	case !origin.IsKeyed() && (isPosition || origin.Has(item[:colon])):
		return item, Flags{}, fmt.Errorf("bad key %q: the flags are b d f g h i M n R r t V", item)
	}
	return item, Flags{}, nil
}

func cutFlags(text string, flags *Flags) (rest string) {
	for text != "" && flags.Set(text[0]) {
		text = text[1:]
	}
	return text
}

func parsePositions(spec string) (Part, error) {
	part := WholeLine
	start, end, hasEnd := strings.Cut(spec, ",")
	field, char, err := parsePosition(start, 1, &part.Flags)
	if err != nil {
		return part, err
	}
	if char == 0 {
		return part, errors.New("characters count from 1")
	}
	part.StartField, part.StartChar = field-1, char-1
	if hasEnd {
		skipStart := part.SkipStartBlanks
		part.SkipStartBlanks = false
		field, part.EndChar, err = parsePosition(end, 0, &part.Flags)
		part.EndField, part.SkipStartBlanks, part.SkipEndBlanks = field-1, skipStart, part.SkipStartBlanks
	}
	return part, err
}

func parsePosition(text string, defaultChar int, flags *Flags) (field, char int, err error) {
	count := func() (int, bool) {
		digits, _ := decimal.CutDigits([]byte(text))
		text = text[len(digits):]
		n, _ := strconv.ParseUint(string(digits), 10, 31) // saturates
		return min(int(n), math.MaxInt32-1), len(digits) > 0
	}
	field, ok := count()
	char = defaultChar
	if ok && strings.HasPrefix(text, ".") {
		text = text[1:]
		char, ok = count()
	}
	switch rest := cutFlags(text, flags); {
	case !ok:
		return 0, 0, errors.New("a number is missing")
	case field == 0:
		return 0, 0, errors.New("fields count from 1")
	case rest != "":
		return 0, 0, fmt.Errorf("unknown flag %q", rest[:1])
	}
	return field, char, nil
}

// Fields returns the fields of some keys without their flags, as lists. It leaves out the keys that are sort's positions.
func Fields(specs ...string) (lists []string) {
	for _, spec := range specs {
		if _, err := parsePositions(spec); err == nil {
			continue
		}
		for _, item := range schema.SplitList(spec) {
			name, _, _ := splitKey(item, new(record.Origin))
			lists = append(lists, schema.Escape(name))
		}
	}
	return lists
}
