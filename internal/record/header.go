package record

import "mrtools/internal/hint"

// CheckHeader refuses a header that is not that of the first input.
func (o *Origin) CheckHeader(first *Origin) error {
	if o.Header == nil || o.SameHeader(first) {
		return nil
	}
	return o.AtHeader(hint.Errorf("bring the columns into one order with mrmap -H -f",
		"the header %s differs from that of %s, %s", Excerpt(o.Header), first.Name, Excerpt(first.Header)))
}
