package mrmap

import (
	"errors"
	"fmt"
	"slices"

	"mrtools/internal/expr"
	"mrtools/internal/format"
	"mrtools/internal/input"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/schema"
	"mrtools/internal/selection"
)

// plan is a Config with its field names looked up.
type plan struct {
	Config
	source   pipeline.Source
	pushDown func(program input.Filters, takesVectors bool)
	live     bool
	steps    []step

	// fields is where the options' fields are looked up: the input, or the groups of --match.
	fields *record.Origin
	// shape describes the lines that the last step makes.
	shape *record.Origin
	// tidy says that every one of those lines is a record.
	tidy bool

	styled    []styledFields
	rewritten schema.List      // by those options, and by --explode
	embedded  *format.Embedded // under --parse-json
}

func newPlan(c Config, in *input.Reader) (*plan, error) {
	p := &plan{Config: c, source: in, pushDown: in.PushDown}
	if err := p.settle(in); err != nil {
		return nil, err
	}
	use := p.shape.Use // of the input itself
	if p.hasGroups() {
		p.addGroupReader()
		if err := p.fields.Rename(p.Input.Renames); err != nil {
			return nil, err
		}
	} else if p.Match != nil {
		p.add(nil, func() record.Stage { return matchStage(p.Match) })
	}
	for _, add := range []func() error{p.addEmbedded, p.addExplosions, p.addNumerals, p.addSelection} {
		if err := add(); err != nil {
			return nil, err
		}
	}
	use.LineNumbers, use.StoredLines = p.fields.Use.LineNumbers, p.fields.Use.StoredLines
	return p, nil
}

// add appends a stage whose output has the given shape, or nil for that of its input.
func (p *plan) add(shape *record.Origin, newStage func() record.Stage) {
	p.steps = append(p.steps, step{newStage, shape})
	if shape != nil {
		p.shape = shape
	}
}

// header returns the first line of the output, with its LF, or nil.
func (p *plan) header() []byte {
	if !p.Input.Header || !p.shape.IsNamed() {
		return nil
	}
	return append(slices.Clip(p.shape.Heading()), '\n')
}

// settle gives the input its fields.
func (p *plan) settle(in *input.Reader) (err error) {
	if p.hasGroups() {
		if separator := in.Format.Separator; separator != '\t' {
			p.Input.Separator = string([]byte{separator})
		}
		in.Format, in.Header, in.Renames = record.TSV, false, nil
	}
	if p.emitsText() {
		in.To = ""
	}
	switch {
	case p.ParseJSON != nil && in.Reads().Nests:
		in.To = in.From // the records stay whole until they are read again
	case p.ParseJSON != nil:
		in.To = ""
	case p.explodesJSON():
		in.Explode = p.Explode
	}
	if anyKeyWillDo := in.Reads().Keyed && (p.Fields != "" || in.To == in.From && p.Unpivot == ""); anyKeyWillDo {
		in.Union = false
	}
	in.Needs, in.Copies = input.ChosenFields, true
	p.fields, err = in.First()
	p.shape, p.tidy = p.fields, p.Input.From != "" || p.hasGroups()
	return err
}

// addEmbedded adds the stage of --parse-json, after which the fields are those of JSON.
func (p *plan) addEmbedded() (err error) {
	if p.ParseJSON == nil || p.isEmpty() {
		return nil
	}
	options := format.Options{To: p.Input.To}
	if p.emitsText() {
		options.To = ""
	}
	if p.explodesJSON() {
		options.Explode = p.Explode
	}
	if p.embedded, err = format.NewEmbedded(options, p.fields, p.ParseJSON); err != nil {
		return err
	}
	if separator := p.fields.Format.Separator; separator != '\t' {
		p.Input.Separator = string([]byte{separator})
	}
	p.fields, p.tidy = p.embedded.Parsed, true
	p.add(p.fields, p.embedded.NewStage)
	return nil
}

// emitsText reports whether no field goes straight to the output, so that none may keep the input's spelling.
func (c Config) emitsText() bool { return c.Words || c.WordsOf != "" || c.Command != "" }

// addSelection adds one stage for the expressions and the choice of fields, with --words-of, or followed by --words.
func (p *plan) addSelection() error {
	program, err := expr.Compile(p.Expressions, p.fields)
	if err != nil {
		return err
	}
	chosen := new(selection.Selection)
	if onlyWords := p.WordsOf != "" && p.Fields+p.Drop == ""; !onlyWords {
		options := selection.Options{Fields: p.Fields, Drop: p.Drop, Last: p.Unpivot, Input: p.Input, NeedsNames: p.Dir != "", Rewritten: p.rewritten}
		if chosen, err = selection.Choose(options, program, p.fields); err != nil {
			return err
		}
	}
	fields := chosen.Fields
	for i, r := range fields {
		if isUnpivoted := i >= len(fields)-len(chosen.LastNames); program.Computed(r.First) || isUnpivoted {
			fields[i] = schema.One(program.Tag(r.First, schema.Literal))
		}
	}
	if len(p.steps) == 0 { // no stage stands between the input and the filters
		p.pushDown(program, false)
	}
	if p.WordsOf != "" {
		return p.addWordsOf(program, chosen)
	}
	if !p.keepsAll(fields) {
		s := choice{program: program, fields: selection.Project(program, fields)}
		s.usesAll = (fields == nil || fields.IsOpen()) && (p.Input.To != "" || p.Dir != "")
		p.add(chosen.Describe(p.shape), s.newStage)
	}
	if chosen.LastNames != nil {
		return p.addUnpivot(chosen.LastNames)
	}
	if p.Words {
		separator := p.shape.Format.Separator
		p.add(p.wordShape("count"), func() record.Stage { return wordsStage(separator) })
	}
	return nil
}

// keepsAll reports whether the selection would only copy its input.
func (p *plan) keepsAll(fields schema.List) bool {
	patchesRecords := p.fields.IsKeyed() && (p.rewritten != nil || p.Drop != "")
	switch whole := (schema.List{{End: p.shape.Width()}}); {
	case !p.Expressions.IsZero(), p.Unpivot != "", patchesRecords:
		return false
	case fields == nil:
		return p.tidy || p.Words || p.Command != "" && !p.shape.Format.Blanks
	default:
		return p.tidy && !p.Input.Reads().Quotes && slices.Equal(fields.Columns(p.shape.Width()), whole.Columns(0))
	}
}

func (p *plan) addWordsOf(program *expr.Program, chosen *selection.Selection) error {
	column, err := program.ParseColumn(p.WordsOf)
	if err != nil {
		return err
	}
	var names []string
	if chosen.Fields != nil {
		names = chosen.Describe(p.shape).Names()
	}
	s := choice{program: program, fields: selection.Project(program, chosen.Fields)}
	handle := program.Texts(column)
	p.add(p.wordShape(names...), func() record.Stage { return (&wordsOf{selector: s.newSelector(), handle: handle}).run })
	return nil
}

// wordShape describes lines that start with a word. Its field has a name unless the input lacks them.
func (p *plan) wordShape(others ...string) *record.Origin {
	if !p.shape.IsNamed() {
		return record.MadeUnnamed(p.shape.Format.Separator)
	}
	return record.Made(schema.Untyped(append([]string{"word"}, others...)...), p.shape.Format.Separator)
}

// outputList looks up fields in the output of the last stage.
func (p *plan) outputList(text string) (schema.List, error) {
	if p.Input.Header && !p.shape.IsNamed() { // the input is empty
		return nil, nil
	}
	output := record.Made(p.shape.Columns(), p.shape.Format.Separator)
	if !p.shape.IsNamed() {
		output.DeclareUnnamed(0)
	}
	list, err := output.Resolve(text)
	err = output.Explain(err)
	if use := p.shape.Use; use != nil { // the output is the input
		use.Compared = append(use.Compared, list...)
	}
	if err == nil && p.Words && list.Need() > 2 {
		err = errors.New("--words makes only two fields")
	}
	if err != nil {
		return nil, fmt.Errorf("-k counts the fields of the output: %w", err)
	}
	return list, nil
}
