package window

import "encoding/binary"

// plainReader is the fast path of parseISO, for good times such as 2026-03-01 and 2026-03-01T09:00:00, with any
// fraction and zone. It takes eight bytes at a time, and remembers the date and the zone, which neighbours mostly share.
type plainReader struct {
	month    uint64 // the first eight bytes of the last date
	day      uint16 // and the other two
	midnight int64  // on that date

	zone   [6]byte // the last one such as +02:00
	offset int64
}

const topBits = 0x8080808080808080

// readPlainISO leaves a time with no zone as a reading of the clocks.
func (r *plainReader) readPlainISO(text []byte) (t Time, ok bool) {
	const dateLength, clockEnd = len("2026-03-01"), len("2026-03-01T09:00:00")
	hasClock := len(text) >= clockEnd && (text[dateLength] == 'T' || text[dateLength] == ' ')
	if !hasClock && len(text) != dateLength {
		return Time{}, false
	}
	month, day := binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint16(text[8:])
	if isKnown := month == r.month && day == r.day && day != 0; !isKnown && !r.readDate(month, day) {
		return Time{}, false
	} else if !hasClock {
		return Time{Seconds: r.midnight}, true
	}
	clock := binary.LittleEndian.Uint64(text[dateLength+1:]) ^ 0x30303a30303a3030
	tooGreat := clock | (clock + 0x767a7f767a7f7676)
	clock = pairDigits(clock)
	hours := int64(byte(clock))
	minutes := int64(byte(clock >> 24))
	seconds := int64(byte(clock >> 48))
	t.Seconds, ok = r.midnight+hours*3600+minutes*60+seconds, tooGreat&topBits == 0 && hours < 24
	if len(text) == clockEnd {
		return t, ok
	}
	c := cursor{text: text, at: clockEnd}
	if c.skip('.') {
		t.Nanos = c.fraction()
	}
	switch zone := text[c.at:]; {
	case len(zone) == 0:
		return t, ok && !c.bad
	case len(zone) == 1 && zone[0] == 'Z':
		return t.inZone(0), ok && !c.bad
	case len(zone) == len(r.zone) && [6]byte(zone) == r.zone && zone[0] != 0:
		return t.inZone(r.offset), ok && !c.bad
	}
	start := c.at
	offset := c.offset()
	if !ok || c.bad || c.at < len(text) {
		return Time{}, false
	} else if c.at-start == len(r.zone) {
		r.zone, r.offset = [6]byte(text[start:]), offset
	}
	return t.inZone(offset), true
}

func (r *plainReader) readDate(monthText uint64, dayText uint16) (ok bool) {
	// What is left of a digit is its value, and of the right mark 0.
	first, second := monthText^0x2d30302d30303030, uint64(dayText)^0x3030
	tooGreat := first | (first + 0x7f76767f76767676) | second | (second + 0x7676)
	first, second = pairDigits(first), pairDigits(second)
	year := int64(byte(first))*100 + int64(byte(first>>16))
	month := int64(byte(first >> 40))
	day := int64(byte(second))
	if nearLimit := year <= 1 || year >= 9999; tooGreat&topBits != 0 || nearLimit || !dateExists(year, month, day) {
		return false
	}
	r.month = monthText
	r.day = dayText
	r.midnight = daysFromDate(year, month, day) * daySeconds
	return true
}

// pairDigits makes each byte the number of the two digits that start there.
func pairDigits(digits uint64) uint64 { return digits*10 + digits>>8 }
