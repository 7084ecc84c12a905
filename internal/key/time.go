package key

import (
	"cmp"
	"encoding/binary"
	"errors"
	"time"

	"mrtools/internal/batch"
	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/window"
)

// AppendTime appends the encoding of a time: five bytes of seconds, of which the first is never 0, and then either
// a 0 or four bytes of nanoseconds with their top bit set.
func AppendTime(dst []byte, t window.Time) []byte {
	seconds := uint64(1<<39 + t.Seconds)
	dst = binary.BigEndian.AppendUint32(append(dst, byte(seconds>>32)), uint32(seconds))
	if t.Nanos == 0 {
		return append(dst, 0)
	}
	return binary.BigEndian.AppendUint32(dst, 1<<31|uint32(t.Nanos))
}

// AppendMissing appends what stands for an empty number or time, and comes before all others.
func AppendMissing(dst []byte) []byte { return append(dst, notANumber) }

// appendTimeText encodes the text of the encoder's ith part.
func (e *Encoder) appendTimeText(dst []byte, i int, text []byte) ([]byte, error) {
	t, err := e.times[i].ParseTime(text)
	if err == nil {
		return AppendTime(dst, t), nil
	} else if errors.Is(err, decimal.ErrEmpty) {
		return AppendMissing(dst), nil
	}
	return dst, err
}

// prepareTimes gives each part that is a time its parser, for the block at hand.
func (e *Encoder) prepareTimes() {
	for i, p := range e.parts {
		if !p.Time {
			continue
		}
		if e.times[i] == nil {
			e.times[i] = window.NewParser("", cmp.Or(p.Zone, time.UTC), batch.Now())
			e.times[i].Settle(e.block.Origin.FirstValue(p.StartField))
		}
		e.times[i].CountBackFrom(e.block.Origin.Changed)
	}
}

// withTimeRemedy adds the hint for a text that the ith part could not read.
func (e *Encoder) withTimeRemedy(err error, i int, text []byte, cause error) error {
	return hint.With(err, e.times[i].Remedy(text, cause, func(format string) string {
		return "mrmap --set " + hint.Quote(`at=time(FIELD,"`+format+`")`) + " first, and then -k at:n"
	}))
}
