package mrmap

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// plan is a Config with its field names looked up.
type plan struct {
	Config
	source     pipeline.Source
	live       bool
	steps      []step
	finalCheck func() error // for what only the whole input can show; may be nil

	// lookUp finds fields in the output of the read stage, and tells that stage that they are needed.
	lookUp func(list string) (record.List, error)
	// allFields is lookUp for the fields that are kept without -f. nil stands for whole lines.
	allFields func() record.List
	// shape describes the lines that the last step makes.
	shape *record.Origin
	// tidy says that every one of those lines is a record.
	tidy bool
}

func newPlan(c Config, in *input.Reader) (*plan, error) {
	p := &plan{Config: c, source: in, allFields: func() record.List { return nil }}
	if err := p.addReader(in); err != nil {
		return nil, err
	}
	if c.DecimalComma != "" {
		list, err := p.lookUp(c.DecimalComma)
		if err != nil {
			return nil, err
		}
		p.add(nil, func() stage { return decimalCommaStage(list) })
	}
	if err := p.addSelection(); err != nil {
		return nil, err
	}
	if separator := c.Input.Format.Separator; separator != p.shape.Format.Separator && (c.To == "" || c.Command != "") {
		p.add(shapeOf(p.shape.Names(), separator), func() stage { return separatorStage(separator) })
	}
	return p, nil
}

// add appends a stage whose output has the given shape, or nil for that of its input.
func (p *plan) add(shape *record.Origin, newStage func() stage) {
	if p.steps = append(p.steps, step{newStage, shape}); shape != nil {
		p.shape = shape
	}
}

// shapeOf describes lines that a stage makes. names is nil if the fields have none.
func shapeOf(names []string, separator byte) *record.Origin {
	shape := &record.Origin{Format: record.Format{Separator: separator, Terminator: '\n'}, Raw: true}
	shape.SetNames(names)
	return shape
}

// header returns the first line of the output, with its LF, or nil.
func (p *plan) header() []byte {
	if !p.Input.Header || p.shape.Header == nil {
		return nil
	}
	return append(slices.Clip(p.shape.Header), '\n')
}

// addReader adds the stage that makes fields of the input, if it has none yet.
func (p *plan) addReader(in *input.Reader) (err error) {
	extracts := p.From == JSON || p.From == CLF || p.Match != nil && len(p.Match.Names()) > 0
	if extracts {
		in.Format, in.Header = record.TSV, false
	}
	if p.From == CSV {
		in.Format, in.Syntax = record.TSV, &csvHead{csvScanner{separator: p.csvSeparator()}, p.CSVSeparator == ""}
	}
	first, err := in.First()
	if err != nil {
		return err
	}
	p.shape, p.lookUp, p.tidy = first, first.ParseList, p.From != "" || extracts
	switch {
	case p.From == JSON:
		return p.addJSONReader(first)
	case p.From == CLF:
		p.addLogReader()
	case extracts:
		p.addGroupReader()
	case first.Columns == 0 && in.Header: // an empty input has no names to look up
		p.lookUp = func(string) (record.List, error) { return record.List{{End: 1}}, nil }
	case p.From == CSV:
		p.addCSVReader(in)
	case p.Match != nil:
		p.add(nil, func() stage { return matchStage(p.Match) })
	}
	return nil
}

// addSelection adds one stage for --where and -f, with --words-of, or followed by --words.
func (p *plan) addSelection() (err error) {
	var s selection
	if p.Fields != "" {
		if s.fields, err = p.lookUp(p.Fields); err != nil {
			return err
		}
	} else if p.WordsOf == "" {
		s.fields = p.allFields()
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
		p.add(p.wordShape("count"), func() stage { return wordsStage(separator) })
	}
	return nil
}

// keepsAll reports whether the selection would only copy its input.
func (p *plan) keepsAll(s selection) bool {
	if s.fields == nil {
		return len(s.conditions) == 0 && (p.tidy || p.Words || p.Command != "" && !p.shape.Format.Blanks)
	}
	whole := record.List{{End: p.shape.Columns}}
	return len(s.conditions) == 0 && p.tidy && p.From != CSV && slices.Equal(s.fields.Columns(p.shape.Columns), whole.Columns(0))
}

func (p *plan) addSelector(s selection) {
	names := p.shape.Names()
	if s.fields != nil {
		names = p.namesOf(s.fields)
	}
	s.usesAll = (s.fields == nil || s.fields.IsOpen()) && (p.To != "" || p.Dir != "")
	p.add(shapeOf(names, p.shape.Format.Separator), s.newStage)
}

func (p *plan) addWordsOf(s selection) error {
	column, err := p.lookUpOne(p.WordsOf)
	if err != nil {
		return err
	}
	p.add(p.wordShape(p.namesOf(s.fields)...), func() stage { return newWordsOf(s, column).run })
	return nil
}

// wordShape describes lines that start with a word. Its field has a name unless the input lacks them.
func (p *plan) wordShape(others ...string) *record.Origin {
	if p.shape.Header == nil {
		return shapeOf(nil, p.shape.Format.Separator)
	}
	return shapeOf(append([]string{"word"}, others...), p.shape.Format.Separator)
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
	list, err := p.lookUp(field)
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
	list, err := madeList(p.shape, text)
	if err == nil && p.Words && list.Need() > 2 {
		err = errors.New("--words makes only two fields")
	}
	if err != nil {
		return nil, fmt.Errorf("-k counts the fields of the output: %w", err)
	}
	return list, nil
}

// madeList looks up fields in lines that a stage makes, whose header is in no file.
func madeList(shape *record.Origin, text string) (record.List, error) {
	list, err := shape.ParseList(text)
	if placed, ok := errors.AsType[*record.Error](err); ok {
		return nil, hint.With(placed.Err, "the fields are "+strings.Join(shape.Names(), ", "))
	}
	return list, err
}

func (c Config) csvSeparator() byte { return (c.CSVSeparator + ",")[0] }
