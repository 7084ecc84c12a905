package mrtail

import (
	"bytes"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"mrtools/internal/input"
	"mrtools/internal/sealed"
	"mrtools/mrtail/follow"
)

// place is how far the sources have been read, and what the next batch must know of those before it.
type place struct {
	Position follow.Position           `json:"position"`
	Gone     spooled                   `json:"gone,omitzero"` // the position's list of files that have gone, if that is long
	Fetched  *fetched                  `json:"source,omitempty"`
	Held     map[sealed.Text]held      `json:"held,omitempty"`   // by source
	Heading  sealed.Text               `json:"header,omitempty"` // of the last batch
	Lead     *lead                     `json:"lead,omitempty"`
	Assumed  map[string][]byte         `json:"assumed,omitempty"` // as caller.Assumptions returns it
	Hosts    map[sealed.Text]hostPlace `json:"hosts,omitempty"`
	Stalled  map[sealed.Text]stall     `json:"stalled,omitempty"` // by source or host

	Widths map[string]input.Widths `json:"widths,omitempty"` // as caller.WidthsOf returns it, for the batch in which a file began

	PeriodStart time.Time                   `json:"periodStart,omitzero"` // see fixPeriod
	Directives  map[sealed.Text]sealed.Text `json:"directives,omitempty"` // by source, of W3C logs whose fields have changed

	positionJSON func() ([]byte, error) // nil unless setPosition was called
}

func (p *place) setPosition(position follow.Position) {
	p.Position = position
	p.positionJSON = sync.OnceValues(func() ([]byte, error) { return json.Marshal(position) })
}

// encodeWithPlace is Encode for a value that embeds p. A batch stores its position three times or more, and with
// thousands of sources it pays to encode that once. A json.Marshaler would not help, as its result is scanned again.
func encodeWithPlace[T any](format sealed.Format[T], value *T, p *place) ([]byte, error) {
	if p.positionJSON == nil {
		return format.Encode(value)
	}
	const key = `"position":`
	go p.positionJSON() //nolint:errcheck // its result is taken below
	kept := p.Position
	p.Position = follow.Position{}
	outer, err := json.Marshal(value)
	p.Position = kept
	position, positionErr := p.positionJSON()
	before, after, _ := bytes.Cut(outer, []byte(key+"{}"))
	return format.Seal(before, []byte(key), position, after), errors.Join(err, positionErr)
}
