package mrmap

import (
	"errors"
	"fmt"
	"slices"

	"mrtools/internal/format"
	"mrtools/internal/input"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// plan is a Config with its field names looked up.
type plan struct {
	Config
	source pipeline.Source
	live   bool
	steps  []step

	// fields is where the options' fields are looked up: the input, or the groups of --match.
	fields *record.Origin
	// shape describes the lines that the last step makes.
	shape *record.Origin
	// tidy says that every one of those lines is a record.
	tidy bool
}

func newPlan(c Config, in *input.Reader) (*plan, error) {
	p := &plan{Config: c, source: in}
	if err := p.addReader(in); err != nil {
		return nil, err
	}
	if c.DecimalComma != "" {
		list, err := p.lookUp(c.DecimalComma, p.fields.ParseList)
		if err != nil {
			return nil, err
		}
		p.add(nil, func() record.Stage { return decimalCommaStage(list) })
	}
	return p, p.addSelection()
}

// add appends a stage whose output has the given shape, or nil for that of its input.
func (p *plan) add(shape *record.Origin, newStage func() record.Stage) {
	if p.steps = append(p.steps, step{newStage, shape}); shape != nil {
		p.shape = shape
	}
}

// header returns the first line of the output, with its LF, or nil.
func (p *plan) header() []byte {
	if !p.Input.Header || p.shape.Header == nil {
		return nil
	}
	return append(slices.Clip(p.shape.Header), '\n')
}

// addReader settles the input's fields, and adds the stage of --match.
func (p *plan) addReader(in *input.Reader) (err error) {
	hasGroups := p.Match != nil && len(p.Match.Names()) > 0
	if hasGroups {
		if separator := in.Format.Separator; separator != '\t' {
			p.Input.Separator = string([]byte{separator})
		}
		in.Format, in.Header = record.TSV, false
	}
	if p.Words || p.WordsOf != "" || p.Command != "" || p.DecimalComma != "" {
		in.To = "" // no field goes straight to the output, so none keeps the input's spelling
	}
	in.Needs = input.ChosenFields
	if p.fields, err = in.First(); err != nil {
		return err
	}
	p.shape, p.tidy = p.fields, p.Input.From != "" || hasGroups
	if hasGroups {
		p.addGroupReader()
	} else if p.Match != nil {
		p.add(nil, func() record.Stage { return matchStage(p.Match) })
	}
	return nil
}

// lookUp finds fields with one of the methods of p.fields.
func (p *plan) lookUp(text string, parse func(string) (record.List, error)) (record.List, error) {
	switch {
	case p.fields.Use == nil:
		return p.fields.FindMade(text)
	case p.fields.Columns == 0 && p.Input.Header && p.fields.Maker == nil: // an empty input has no names to look up
		return record.List{{End: 1}}, nil
	}
	return parse(text)
}

// addSelection adds one stage for --where and -f, with --words-of, or followed by --words.
func (p *plan) addSelection() (err error) {
	var s selection
	if p.Fields != "" {
		s.fields, err = p.lookUp(p.Fields, p.fields.ParseCopied)
	} else if p.WordsOf == "" {
		s.fields, err = p.fields.ChooseAll(true)
	}
	if err != nil {
		return err
	}
	for _, condition := range p.Where {
		if condition.column, err = p.lookUpOne(condition.field); err != nil {
			return err
		}
		s.conditions = append(s.conditions, condition)
	}
	if p.WordsOf != "" {
		return p.addWordsOf(s)
	}
	if !p.keepsAll(s) {
		p.addSelector(s)
	}
	if p.Words {
		separator := p.shape.Format.Separator
		p.add(p.wordShape("count"), func() record.Stage { return wordsStage(separator) })
	}
	return nil
}

// keepsAll reports whether the selection would only copy its input.
func (p *plan) keepsAll(s selection) bool {
	if s.fields == nil {
		return len(s.conditions) == 0 && (p.tidy || p.Words || p.Command != "" && !p.shape.Format.Blanks)
	}
	whole := record.List{{End: p.shape.Columns}}
	return len(s.conditions) == 0 && p.tidy && p.Input.From != format.CSV && slices.Equal(s.fields.Columns(p.shape.Columns), whole.Columns(0))
}

func (p *plan) addSelector(s selection) {
	names := p.shape.Names()
	if s.fields != nil {
		names = p.namesOf(s.fields)
	}
	s.usesAll = (s.fields == nil || s.fields.IsOpen()) && (p.Input.To != "" || p.Dir != "")
	shape := record.Made(names, p.shape.Format.Separator)
	for _, column := range s.fields.Columns(len(p.shape.Kinds)) {
		shape.Kinds = append(shape.Kinds, p.shape.Kind(column))
	}
	p.add(shape, s.newStage)
}

func (p *plan) addWordsOf(s selection) error {
	column, err := p.lookUpOne(p.WordsOf)
	if err != nil {
		return err
	}
	p.add(p.wordShape(p.namesOf(s.fields)...), func() record.Stage { return newWordsOf(s, column).run })
	return nil
}

// wordShape describes lines that start with a word. Its field has a name unless the input lacks them.
func (p *plan) wordShape(others ...string) *record.Origin {
	if p.shape.Header == nil {
		return record.Made(nil, p.shape.Format.Separator)
	}
	return record.Made(append([]string{"word"}, others...), p.shape.Format.Separator)
}

func (p *plan) namesOf(fields record.List) (chosen []string) {
	if names := p.shape.Names(); names != nil {
		for _, column := range fields.Columns(len(names)) {
			chosen = append(chosen, names[column])
		}
	}
	return chosen
}

func (p *plan) lookUpOne(field string) (int, error) {
	list, err := p.lookUp(field, p.fields.ParseList)
	if err != nil {
		return 0, err
	}
	return list.Single(field)
}

// outputList looks up fields in the output of the last stage.
func (p *plan) outputList(text string) (record.List, error) {
	if p.Input.Header && p.shape.Header == nil { // the input is empty
		return nil, nil
	}
	list, err := p.shape.FindMade(text)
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
