package expr

import (
	"bytes"
	"math/bits"
	"time"

	"mrtools/internal/decimal"
	"mrtools/internal/memory"
	"mrtools/internal/window"
)

const (
	clockStart = len("2026-03-01T")
	clockEnd   = len("2026-03-01T09:00:00")
)

// stampForm is all but the digits of a time such as 2026-03-01T09:00:00.5+01:00: its length, its marks and its zone. The
// times of a column mostly have one form, and then are in the order of their bytes. The zero value fits no text.
type stampForm struct {
	length uint32
	words  [3]wordForm // from the day of the month on

	zone       *time.Location
	isZoneless bool
}

// wordForm is the form of eight bytes.
type wordForm struct {
	zeros  uint64 // the marks, and 0 for each digit
	limits uint64 // added to a byte's distance from zeros, it sets the high bit if that is too great
	used   uint64 // the high bits of the bytes within the text
}

// formOf returns the form of a text, or none if that is no such time. Padding must follow the text.
func (c comparedTimes) formOf(text []byte) (f stampForm) {
	const firstWordAt = 8
	if len(text) < clockEnd || len(text) > firstWordAt+8*len(f.words) || !decimal.StartsLike(text, "9999-99-99") {
		return f
	}
	wall, notPlain := time.Parse("2006-01-02 15:04:05", string(text[:dayLength])+" "+string(text[clockStart:clockEnd]))
	t, err := c.read(text)
	if err != nil || notPlain != nil {
		return f
	}
	greatest := "39-29:59:59" // from firstWordAt on; any mark stands for the text's own
	if fraction, hasPoint := bytes.CutPrefix(text[clockEnd:], []byte(".")); hasPoint {
		digits, _ := decimal.CutDigits(fraction)
		greatest += "." + "9999999999999"[:len(digits)]
	}
	for i, zero := range text[firstWordAt:] {
		var most byte
		if i < len(greatest) && isDigit(greatest[i]) {
			zero, most = '0', greatest[i]-'0'
		}
		word, shift := &f.words[i/8], i%8*8
		word.zeros |= uint64(zero) << shift
		word.limits |= uint64(0x7f-most) << shift
		word.used |= 0x80 << shift
	}
	f.length = uint32(len(text))
	f.isZoneless = t.Form == window.Zoneless
	f.zone = c.zone
	if !f.isZoneless {
		f.zone = time.FixedZone("", int(wall.Unix()-t.Seconds))
	}
	return f
}

// misfits has a high bit for each byte of a word that does not fit.
func (w *wordForm) misfits(word uint64) uint64 {
	word ^= w.zeros
	return (word | (word + w.limits)) & w.used
}

// secondOf returns a number that orders the whole seconds of times of this form. It passes only times that are sure to be
// good, since which rows come this way depends on how the input is cut.
func (f *stampForm) secondOf(data []byte, span Span) (second prefix, fits bool) {
	at := int(span.From)
	misfits := f.words[0].misfits(memory.Word(data, at+8)) | f.words[1].misfits(memory.Word(data, at+16)) | f.words[2].misfits(memory.Word(data, at+24))
	month, day := dayDigits(data, span.From)
	second = prefix{uint64(keyOfDay(month, day)), bits.ReverseBytes64(memory.Word(data, at+clockStart))}
	const leapDay, firstBadHour = 0x02<<8 | 29, '2'<<8 | '4'
	isUsualYear := byte(month)-1 < 2 // from 1000 to 2999
	return second, span.To-span.From == f.length && misfits == 0 && isDay(month, day) && isUsualYear &&
		second.high&0xffffff != leapDay && second.low>>48 < firstBadHour
}

// follow takes the form of the first of some texts, if it has one, and reports whether that has changed.
func (f *stampForm) follow(times comparedTimes, texts *Texts) bool {
	if len(texts.Spans) == 0 || len(texts.At(0)) < clockEnd {
		return false
	} else if _, fits := f.secondOf(texts.Data, texts.Spans[0]); fits {
		return false
	}
	*f = times.formOf(texts.At(0))
	return true
}

// spell returns the secondOf an instant. There is none near a change of the zone's clocks, when readings are out of order.
func (f *stampForm) spell(t window.Time) (second prefix, ok bool) {
	const margin = 48 * time.Hour
	at := time.Unix(t.Seconds, 0).In(f.zone)
	if _, change := at.Add(-margin).ZoneBounds(); !change.IsZero() && change.Before(at.Add(margin)) {
		return second, false
	}
	text := padded(at.AppendFormat(nil, time.DateTime))
	day := dayKey(text[:dayLength])
	return prefix{uint64(day), bits.ReverseBytes64(memory.Word(text, clockStart))}, day != notADay
}

// compareWith returns how many texts it has compared with a bound before it met one that its second does not decide.
func (f *stampForm) compareWith(out []uint8, data []byte, spans []Span, holds orders, bound prefix) int {
	for i, span := range spans[:len(out)] {
		second, fits := f.secondOf(data, span)
		if !fits || second == bound {
			return i
		}
		out[i] = holds.has(second.compare(bound))
	}
	return len(out)
}

// comparePairs compares the rows from the given one on. It returns the first in which a text does not fit.
func (f *stampForm) comparePairs(out []uint8, from int, a *Texts, holds orders, b *Texts) int {
	for i := from; i < len(out); i++ {
		left, leftFits := f.secondOf(a.Data, a.Spans[i])
		right, rightFits := f.secondOf(b.Data, b.Spans[i])
		switch {
		case !leftFits || !rightFits:
			return i
		case left == right:
			out[i] = holds.has(bytes.Compare(a.At(i), b.At(i)))
		default:
			out[i] = holds.has(left.compare(right))
		}
	}
	return len(out)
}

// ordersPairs reports whether there is a form, in a zone whose clocks never change.
func (f *stampForm) ordersPairs() bool { return f.length > 0 && (!f.isZoneless || f.zone == time.UTC) }
