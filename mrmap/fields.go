package mrmap

import (
	"mrtools/internal/schema"
)

// isEmpty reports whether the input has no header in which to look names up, since it has no line at all.
func (p *plan) isEmpty() bool {
	return p.fields.IsBlank() && p.Input.Header
}

// lookUp finds fields of the input whose text is to be rewritten, as they are before --set.
func (p *plan) lookUp(text string) (schema.List, error) {
	if p.isEmpty() {
		return schema.List{{End: 1}}, nil
	}
	list, err := p.fields.ParseList(text)
	p.fields.Rewritten(list)
	p.rewritten = append(p.rewritten, list...)
	return list, err
}
