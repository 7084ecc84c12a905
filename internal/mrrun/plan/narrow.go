package plan

import (
	"slices"

	"mrtools/internal/input"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/period"
	"mrtools/internal/source"
)

// span is the bytes of an input that the job needs, if those are not all.
type span struct{ from, to int64 }

// narrow leaves out the files and the bytes in which the job's filter can pass no record.
func (p *Plan) narrow() error {
	cut := p.Spec.Cuts[job.Map]
	filter, err := cut.Filter.Options()
	var entries []*entry
	var inputs []source.Input
	for _, e := range p.inputs {
		if e.kind == job.Map && e.Host == "" && e.open == nil {
			entries, inputs = append(entries, e), append(inputs, e.input)
		}
	}
	if err != nil || filter.IsZero() || entries == nil {
		return err
	}
	query := period.Query{Input: cut.Input, Expressions: filter}
	inputs = period.Prune(inputs, query)
	var sections []input.Section
	if !filter.Period.IsZero() {
		if sections, err = period.Narrow(inputs, query); err != nil {
			return err
		}
		defer period.Release(sections)
	} else {
		for _, in := range inputs {
			sections = append(sections, input.Whole(in))
		}
	}
	for _, e := range entries { // the sections are in the same order
		if e.unwanted = len(sections) == 0 || sections[0].Path != e.input.Path; !e.unwanted {
			e.confineTo(sections[0])
			sections = sections[1:]
		}
	}
	if !slices.ContainsFunc(entries, func(e *entry) bool { return !e.unwanted }) { // a task with no record still gives the header
		entries[0].unwanted, entries[0].needed = false, new(span)
	}
	return nil
}

func (e *entry) confineTo(section input.Section) {
	if section.Opened == nil && section.To == input.ToEnd {
		return
	}
	// A live log has grown since it was listed, and the section is of what it was a moment ago.
	if now := Stamp(e.Path); now.Inode == e.Stamp.Inode && now.Size >= e.Stamp.Size {
		e.Stamp = now
	}
	e.isLog = true
	if section.To != input.ToEnd {
		e.needed = &span{section.From, section.To}
	} else if size, _ := section.Size(); size < e.Stamp.Size {
		e.needed = &span{0, size}
	}
}

// Narrow is called once all inputs have been added. It holds on to the logs among them.
func (p *Plan) Narrow() error {
	err := p.narrow()
	for i := 0; i < len(p.inputs) && err == nil; i++ {
		if p.inputs[i].isLog {
			err = p.inputs[i].hold()
		}
	}
	return err
}
