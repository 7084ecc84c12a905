package input

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"mrtools/internal/format"
	"mrtools/internal/hint"
	"mrtools/internal/pipeline"
	"mrtools/internal/progress"
	"mrtools/internal/record"
	"mrtools/internal/schema"
	"mrtools/internal/store"
	"mrtools/internal/temp"
)

// Under --union, the inputs are looked through before the job: their headers, or all of their records if those name
// their own fields. What is found stands before them as a first input that has no record.

// UnitedNames returns the names of the columns that --union gives some inputs.
func UnitedNames(operands []string, options Options) ([]string, error) {
	r, err := Open(operands, options)
	if err != nil {
		return nil, err
	}
	defer r.Close() //nolint:errcheck // nothing is mapped
	if !r.rereadable {
		return nil, hint.Errorf("save it to a file first", "--union cannot look ahead in a pipe")
	}
	first, err := r.First()
	if err != nil {
		return nil, err
	}
	return record.Made(first.Declared(), 0).Names(), nil
}

// unites reports whether the inputs can differ in their columns.
func (r *Reader) unites() bool {
	traits := r.Reads()
	hasHeaders := r.Header && !r.HasOwnNames() || traits.Binary
	hasSeveral := len(r.inputs) > 1 || r.United != nil
	return r.Union && (traits.Keyed || hasHeaders && hasSeveral)
}

func (r *Reader) unite() error {
	for i := range r.inputs {
		// Any header is welcome here, so nothing else would show that a file is misread.
		if first, name := r.inputs[0].Name, r.inputs[i].Name; format.Differ(first, name) {
			return hint.Errorf("give the files one format first, as in mrmap --union -o NEW"+path.Ext(first)+" "+hint.Quote(name),
				"%s has the ending of another format than %s", name, first)
		}
		if err := r.spool(&r.inputs[i]); err != nil {
			return err
		}
	}
	first, columns, err := r.uniteHeads()
	if err != nil || first == nil {
		return err
	}
	keyed, isKeyed := r.parser.(format.Keyed)
	switch {
	case r.United != nil:
		columns = typedAs(r.United, columns)
	case isKeyed:
		if columns, err = r.uniteKeys(keyed); err != nil {
			return err
		}
	}
	first.Use, first.Skips = r.use, r.Skips
	r.use.Union = true
	if isKeyed {
		keyed.Unite(record.Made(columns, 0).Names())
	} else {
		first.Redeclare(columns)
	}
	return r.settle(first)
}

// typedAs returns columns of some names, with the types that are known for them.
func typedAs(names []string, known []schema.Column) []schema.Column {
	columns := schema.Untyped(names...)
	for i := range columns {
		if at := slices.IndexFunc(known, func(c schema.Column) bool { return c.Name == names[i] }); at >= 0 {
			columns[i] = known[at]
		}
	}
	return columns
}

// spool makes an input that can be read only once a temporary file.
func (r *Reader) spool(in *entry) error {
	if _, regular := in.Size(); regular && in.Path != Stdin && in.stream == nil {
		return nil
	}
	stored := in.stream
	if stored == nil {
		file, err := in.Open()
		if err != nil {
			return err
		}
		defer file.Close()
		stored = file
		if in.shape != nil && in.shape.Size != ToEnd {
			stored = &pieceReader{file, in.shape.Size}
		}
	}
	copied, err := temp.File(r.TempDir)
	if err != nil {
		return err
	}
	r.spools = append(r.spools, copied)
	out := &store.WatchedWriter{Writer: copied}
	size, err := io.Copy(out, stored)
	if out.Err != nil {
		return temp.Error(r.TempDir, out.Err)
	}
	in.stream, in.small = io.NewSectionReader(copied, 0, size), nil
	return store.Named(in.Name, err)
}

// lookThrough returns another reader of some of the inputs, which leaves no trace in this one's findings.
func (r *Reader) lookThrough(inputs []entry) *Reader {
	other := &Reader{Options: r.Options, inputs: slices.Clone(inputs), constantRenames: r.constantRenames, besideOthers: true}
	other.Union, other.Needs, other.Witness = false, ChosenFields, nil
	if r.Skips != nil {
		other.Skips = new(record.Skips)
	}
	if r.Pieces != nil {
		other.Pieces = new(Pieces)
	}
	for i := range other.inputs {
		in := &other.inputs[i]
		in.Input, in.small = in.Alone(), nil
		if spooled, ok := in.stream.(*io.SectionReader); ok {
			in.stream = io.NewSectionReader(spooled, 0, spooled.Size())
		}
	}
	return other
}

// uniteHeads returns the first input that has a line, and the columns of all.
func (r *Reader) uniteHeads() (first *record.Origin, columns []schema.Column, err error) {
	var union schema.Union
	for i := range r.inputs {
		in := r.lookThrough(r.inputs[i : i+1])
		in.synchronous = true
		origin, err := in.First()
		if err = cmp.Or(err, in.Close()); err != nil {
			return nil, nil, err
		}
		if origin.Name == "" {
			continue
		}
		first = cmp.Or(first, origin)
		if origin.IsKeyed() {
			return &record.Origin{Name: first.Name, Format: first.Format, Schema: first.Schema, Dialect: first.Dialect, Head: first.Head}, nil, nil
		}
		if err := union.Add(origin.Declared()); err != nil {
			return nil, nil, store.Named(origin.Name, err)
		}
	}
	return first, union.Columns, nil
}

// sighting is a key of a record.
type sighting struct {
	key      string
	hasValue bool
}

// uniteKeys reads all records for their keys. One that is only ever null or an empty object gives way to those in it.
func (r *Reader) uniteKeys(keyed format.Keyed) ([]schema.Column, error) {
	in := r.lookThrough(r.inputs)
	defer in.Close() //nolint:errcheck // nothing is mapped
	size, _ := in.StoredSize()
	progress.Expect(size)
	in.keepsStored = true
	var keys []string
	hasValue := map[string]bool{}
	err := pipeline.Run(in, max(r.Threads, 1), func() pipeline.Work[[]sighting] { return newKeyFinder(keyed) },
		func(block *record.Block, found *[]sighting) error {
			for _, s := range *found {
				if _, known := hasValue[s.key]; !known {
					keys = append(keys, s.key)
				}
				hasValue[s.key] = hasValue[s.key] || s.hasValue
			}
			if len(keys) > schema.MostUnited {
				return hint.With(store.Named(block.Origin.Name, schema.ErrManyUnited), "if the keys are data, choose the fields with mrmap -f")
			}
			return nil
		})
	objects := map[string]bool{}
	for _, key := range keys {
		for at := strings.LastIndexByte(key, '.'); at > 0; at = strings.LastIndexByte(key[:at], '.') {
			objects[key[:at]] = true
		}
	}
	return schema.Untyped(slices.DeleteFunc(keys, func(key string) bool { return objects[key] && !hasValue[key] })...), err
}

// newKeyFinder lists the keys of a block that its thread has not seen, or not with a value.
func newKeyFinder(keyed format.Keyed) pipeline.Work[[]sighting] {
	hasValue := map[string]bool{}
	return func(block *record.Block, found *[]sighting) error {
		*found = (*found)[:0]
		note := func(key []byte, isEmpty bool) {
			if had, known := hasValue[string(key)]; !known || !had && !isEmpty {
				*found, hasValue[string(key)] = append(*found, sighting{string(key), !isEmpty}), !isEmpty
			}
		}
		if block.LastDirective != nil {
			keyed.Keys(block.LastDirective, note)
		}
		for line := range bytes.Lines(block.Data) {
			if len(line) > 1 && len(hasValue) <= schema.MostUnited {
				keyed.Keys(line[:len(line)-1], note)
			}
		}
		return nil
	}
}

// checkUnitedPieces refuses what would give each piece of an input other columns.
func (r *Reader) checkUnitedPieces() error {
	isPartial := func(s Shape) bool { return s.Head != nil }
	if r.use.Union && r.use.All && r.United == nil && r.Pieces != nil && slices.ContainsFunc(r.Pieces.Shapes, isPartial) {
		return errUnitedPieces
	}
	return nil
}

var errUnitedPieces = hint.With(errors.New("--union sees only a piece of the input here, so the columns could differ from piece to piece"),
	"choose the fields by name with -f, or give --union to mrrun itself")

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close() // they are temporary
	}
}
