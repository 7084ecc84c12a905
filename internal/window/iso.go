package window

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
func (p *Parser) parseISO(text []byte) (Time, error) {
	c := cursor{text: text}
	year := c.pair(99)*100 + c.pair(99)
	c.skip('-')
	month := c.pair(12)
	c.skip('-')
	dayOfMonth := c.pair(31)
	var t Time
	if c.skip('T') || c.skip(' ') || c.skip('t') {
		t.Seconds, t.Nanos = c.clock()
		c.skip(' ')
		if c.at < len(text) {
			t = t.inZone(c.offset())
		}
	}
	if c.bad || c.at < len(text) {
		return Time{}, ErrSyntax
	}
	if !dateExists(year, month, dayOfMonth) {
		return Time{}, errDate
	}
	t.Seconds += daysFromDate(year, month, dayOfMonth) * daySeconds
	if t.Form != Zoneless {
		return t, nil
	}
	return p.local(t)
}

// clock reads a time of day. A leap second stays in its minute.
func (c *cursor) clock() (seconds int64, nanos int32) {
	seconds = c.pair(24) * 3600
	if c.skip(':') || c.atDigit() {
		seconds += c.pair(59) * 60
		if c.skip(':') || c.atDigit() {
			seconds += min(c.pair(60), 59)
			if c.skip('.') || c.skip(',') {
				nanos = c.fraction()
			}
		}
	}
	c.bad = c.bad || seconds+int64(min(nanos, 1)) > daySeconds
	return seconds, nanos
}

// fraction reads the digits after the point. Those beyond nanoseconds are dropped.
func (c *cursor) fraction() (nanos int32) {
	c.bad = c.bad || !c.atDigit()
	for weight := int32(1e8); c.atDigit(); c.at, weight = c.at+1, weight/10 {
		nanos += int32(c.text[c.at]-'0') * weight
	}
	return nanos
}

// offset reads a zone's distance from UTC, or a name for UTC itself.
func (c *cursor) offset() (seconds int64) {
	sign := int64(1)
	if c.skip('-') {
		sign = -1
	} else if !c.skip('+') {
		c.bad = !namesUTC(c.word()) || c.bad
		return 0
	}
	seconds = c.pair(23) * 3600
	if colon := c.skipColon(); colon || c.atDigit() {
		seconds += c.pair(59) * 60
		if colon && c.skipColon() {
			seconds += c.pair(59)
		}
	}
	return sign * seconds
}

// skipColon skips a colon that a digit follows.
func (c *cursor) skipColon() bool {
	return c.at+1 < len(c.text) && c.text[c.at+1]-'0' <= 9 && c.skip(':')
}

// word reads ASCII letters.
func (c *cursor) word() []byte {
	start := c.at
	for c.at < len(c.text) && c.text[c.at]|0x20-'a' < 26 {
		c.at++
	}
	return c.text[start:c.at]
}

func namesUTC(name []byte) bool {
	switch string(name) {
	case "Z", "z", "UT", "UTC", "GMT":
		return true
	}
	return false
}
