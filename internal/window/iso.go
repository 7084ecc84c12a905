package window

import "time"

// cursor walks over a time. Once bad is set, the numbers that it returns mean nothing.
type cursor struct {
	text []byte
	at   int
	bad  bool
}

// pair reads two digits, up to most.
func (c *cursor) pair(most int64) int64 {
	if c.at+2 > len(c.text) {
		c.bad = true
		return 0
	}
	tens, ones := c.text[c.at]-'0', c.text[c.at+1]-'0'
	n := int64(tens)*10 + int64(ones)
	c.at, c.bad = c.at+2, c.bad || ones > 9 || n > most
	return n
}

func (c *cursor) skip(b byte) bool {
	if c.at < len(c.text) && c.text[c.at] == b {
		c.at++
		return true
	}
	return false
}

func (c *cursor) atDigit() bool { return c.at < len(c.text) && c.text[c.at]-'0' <= 9 }

// parseISO reads a calendar date, basic or extended, with an optional time of day and zone.
func (p *Parser) parseISO(text []byte) (int64, error) {
	c := cursor{text: text}
	year := c.pair(99)*100 + c.pair(99)
	c.skip('-')
	month := c.pair(12)
	c.skip('-')
	dayOfMonth := c.pair(31)
	var clock, offset int64
	var zoned bool
	if c.skip('T') || c.skip(' ') || c.skip('t') {
		clock = c.clock()
		offset, zoned = c.offset()
	}
	if c.bad || c.at < len(text) {
		return 0, ErrSyntax
	}
	if date := year<<16 | month<<8 | dayOfMonth; date != p.date {
		midnight := time.Date(int(year), time.Month(month), int(dayOfMonth), 0, 0, 0, 0, time.UTC)
		if month == 0 || dayOfMonth == 0 || dayOfMonth > 28 && midnight.Day() != int(dayOfMonth) {
			return 0, errDate
		}
		p.date, p.midnight = date, midnight.UnixMilli()
	}
	if zoned {
		return p.midnight + clock - offset, nil
	}
	return p.instant(p.midnight + clock), nil
}

// clock reads a time of day. A leap second stays in its minute.
func (c *cursor) clock() int64 {
	millis := c.pair(24) * 3600_000
	if c.skip(':') || c.atDigit() {
		millis += c.pair(59) * 60_000
		if c.skip(':') || c.atDigit() {
			millis += min(c.pair(60), 59)*1000 + c.fraction()
		}
	}
	c.bad = c.bad || millis > day
	return millis
}

func (c *cursor) fraction() (millis int64) {
	if c.skip('.') || c.skip(',') {
		c.bad = c.bad || !c.atDigit()
		for weight := int64(100); c.atDigit(); c.at, weight = c.at+1, weight/10 {
			millis += int64(c.text[c.at]-'0') * weight
		}
	}
	return millis
}

func (c *cursor) offset() (millis int64, given bool) {
	c.skip(' ')
	switch rest := c.text[c.at:]; string(rest) {
	case "":
		return 0, false
	case "Z", "z", "UTC", "GMT":
		c.at += len(rest)
		return 0, true
	}
	sign := int64(1)
	if c.skip('-') {
		sign = -1
	} else if !c.skip('+') {
		c.bad = true
	}
	millis = c.pair(23) * 3600_000
	if c.skip(':') || c.atDigit() {
		millis += c.pair(59) * 60_000
	}
	return sign * millis, true
}

// instant returns when the zone's clocks show a reading: the first time, if they show it twice, and as
// if they had not yet changed, if they skip it.
func (z *zone) instant(reading int64) int64 {
	p := z.at(reading - day)
	for reading-p.offset >= p.end {
		next := z.at(p.end)
		if reading-next.offset < p.end {
			break
		}
		p = next
	}
	return reading - p.offset
}
