package encode

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"mrtools/internal/decimal"
	"mrtools/internal/memory"
)

// A wordParser returns the stored form of a text that padding follows, if that fits a type. A float is its bits.
type wordParser func(field []byte) (word int64, fits bool)

// A bytesParser appends the stored form.
type bytesParser func(dst, field []byte) (_ []byte, fits bool)

// wordParser is strict, unless the user has chosen the type: then 007 is 7, and a float may be rounded.
func (t Type) wordParser(isChosen bool) wordParser {
	switch t.class {
	case boolean:
		return func(field []byte) (int64, bool) {
			truth, err := strconv.ParseBool(memory.String(field))
			if truth {
				return 1, isChosen || string(field) == "true"
			}
			return 0, isChosen && err == nil || string(field) == "false"
		}
	case floating:
		return func(field []byte) (int64, bool) {
			x, fits := parseFloat(field, t.size, isChosen)
			if t.size == 32 {
				return int64(math.Float32bits(float32(x))), fits
			}
			return int64(math.Float64bits(x)), fits
		}
	case date:
		days := new(dayParser)
		return func(field []byte) (int64, bool) {
			day, fits := days.parse(field)
			return day, fits && len(field) == dateLength
		}
	case clock, timestamp:
		return t.timeParser(isChosen)
	}
	return t.unitsParser(isChosen)
}

func (t Type) unitsParser(isChosen bool) wordParser {
	least, greatest := t.integerRange()
	return func(field []byte) (int64, bool) {
		units, scale, isSmall := parseSmall(field)
		if isSmall && scale == t.scale && hasPlainEnds(field) {
			return units, units >= least && units <= greatest
		} else if isSmall && scale < t.scale && hasPlainEnds(field) {
			units, fits := decimal.MulUnits(units, decimal.Power(t.scale-scale))
			return units, fits && units >= least && units <= greatest
		}
		if whole, isWhole := parseLongWhole(field[1:]); isWhole && field[0] == '-' && t.scale == 0 && hasPlainEnds(field) {
			return -whole, -whole >= least
		}
		wide := wideUnits(field, t.scale, isChosen)
		if wide != nil && t.class == unsigned && t.size == 64 {
			return int64(wide.Uint64()), wide.IsUint64()
		} else if wide == nil || !wide.IsInt64() {
			return 0, false
		}
		return wide.Int64(), wide.Int64() >= least && wide.Int64() <= greatest
	}
}

func parseSmall(field []byte) (units int64, scale int, ok bool) {
	if len(field) <= 8 && field[0] != '-' {
		return decimal.ParseWord(memory.Word(field, 0), len(field))
	} else if units, isWhole := parseLongWhole(field); isWhole {
		return units, 0, true
	}
	return decimal.ParseSmall(field)
}

// parseLongWhole reads 9 to 19 digits with no sign, eight at a time.
func parseLongWhole(field []byte) (units int64, ok bool) {
	if len(field) <= 8 || len(field) > 19 {
		return 0, false
	}
	total := uint64(0)
	for at, size := 0, 1+(len(field)-1)%8; at < len(field); at, size = at+size, 8 {
		part, scale, isNumber := decimal.ParseWord(memory.Word(field, at), size)
		if !isNumber || scale > 0 || field[at+size-1] == '.' {
			return 0, false
		}
		total = total*1e8 + uint64(part)
	}
	return int64(total), total <= math.MaxInt64
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// hasPlainEnds is false for the numbers whose spelling says more than their value: 007, +5, .5 and those with spaces.
func hasPlainEnds(field []byte) bool {
	if field[0] == '-' && len(field) > 1 {
		field = field[1:]
	}
	hasLeadingZero := field[0] == '0' && len(field) > 1 && isDigit(field[1])
	return isDigit(field[0]) && isDigit(field[len(field)-1]) && !hasLeadingZero
}

// plainDigits counts the digits on each side of the point, in a number with no exponent. A lone 0 before it is none.
func plainDigits(field []byte) (whole, decimals int, isPlain bool) {
	before, rest := decimal.CutDigits(bytes.TrimPrefix(field, []byte{'-'}))
	after, rest := decimal.CutDigits(bytes.TrimPrefix(rest, []byte{'.'}))
	return len(bytes.TrimLeft(before, "0")), len(after), len(rest) == 0 && hasPlainEnds(field)
}

// wideUnits returns nil unless a text is a whole number of units at a scale.
func wideUnits(field []byte, scale int, isChosen bool) *big.Int {
	_, decimals, isPlain := plainDigits(field)
	number, err := decimal.Parse(field)
	if err != nil || !isChosen && (!isPlain || decimals > scale) {
		return nil
	}
	units, _ := new(big.Rat).SetString(number.String() + "e" + strconv.Itoa(scale))
	if !units.IsInt() {
		return nil
	}
	return units.Num()
}

// parseFloat is strict if the float must be printed as the same number again.
func parseFloat(field []byte, size int, isChosen bool) (x float64, fits bool) {
	if units, scale, isSmall := parseSmall(field); isSmall && size == 64 && max(units, -units) < 1e15 && hasPlainEnds(field) {
		return float64(units) / float64(decimal.Power(scale)), true // both are exact, so the quotient is the nearest
	}
	x, err := strconv.ParseFloat(memory.String(bytes.Trim(field, " ")), size)
	if string(field) == "NaN" || string(field) == "Inf" || string(field) == "-Inf" {
		return x, true
	}
	written, notDecimal := decimal.Split(field)
	if err != nil || isChosen {
		return x, err == nil && (notDecimal == nil || math.IsInf(x, 0) || math.IsNaN(x))
	}
	mayBeName := bytes.ContainsAny(field, "eE") && !bytes.ContainsAny(field[1:], ".+-") // such as the code 12e34
	if notDecimal != nil || mayBeName || !hasPlainEnds(field) {
		return x, false
	}
	var room [32]byte
	shortest, _ := decimal.Split(strconv.AppendFloat(room[:0], x, 'e', -1, size))
	return x, sameDigits(written, shortest)
}

func sameDigits(a, b decimal.Digits) bool {
	var room [2][32]byte
	a, aPoint := a.Significant()
	b, bPoint := b.Significant()
	aDigits := append(append(room[0][:0], a.Whole...), a.Fraction...)
	bDigits := append(append(room[1][:0], b.Whole...), b.Fraction...)
	return bytes.Equal(aDigits, bDigits) && (aPoint == bPoint || len(aDigits) == 0)
}

func (t Type) bytesParser(isChosen bool) bytesParser {
	switch t.class {
	case uuid:
		return func(dst, field []byte) ([]byte, bool) {
			grouped := len(field) == 36 && field[8] == '-' && field[13] == '-' && field[18] == '-' && field[23] == '-'
			stored, err := hex.AppendDecode(dst, bytes.ReplaceAll(field, []byte{'-'}, nil))
			isUUID := grouped && err == nil && len(stored) == len(dst)+fixedWidth
			return stored, isUUID && (isChosen || !bytes.ContainsAny(field, "ABCDEF"))
		}
	case fixedPoint:
		limit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.size)), nil)
		circle := new(big.Int).Lsh(big.NewInt(1), 8*fixedWidth)
		return func(dst, field []byte) ([]byte, bool) {
			units := wideUnits(field, t.scale, isChosen)
			if units == nil || units.CmpAbs(limit) >= 0 {
				return dst, false
			}
			return append(dst, units.Mod(units, circle).FillBytes(make([]byte, fixedWidth))...), true
		}
	}
	return func(dst, field []byte) ([]byte, bool) {
		start := len(dst)
		dst = appendUnpictured(dst, field)
		return dst, t.class == blob || utf8.Valid(dst[start:]) && (t.class == text || json.Valid(dst[start:]))
	}
}

const (
	dateLength    = len(time.DateOnly)
	clockLength   = len(time.TimeOnly)
	secondsPerDay = 24 * 60 * 60
)

// twoDigits returns 100 or more if they are none.
func twoDigits(field []byte) int {
	if !isDigit(field[0]) || !isDigit(field[1]) {
		return 100
	}
	return 10*int(field[0]-'0') + int(field[1]-'0')
}

// dayParser remembers the last month, since finding its start is the dear part.
type dayParser struct {
	month       uint64 // as it is spelled
	start, days int64
}

// parse returns the days since 1970 of the date that starts a text.
func (p *dayParser) parse(field []byte) (day int64, fits bool) {
	if len(field) < dateLength {
		return 0, false
	}
	if spelling := memory.Word(field, 0); spelling != p.month || p.days == 0 {
		century := twoDigits(field)
		year := twoDigits(field[2:])
		month := twoDigits(field[5:])
		if century > 99 || year > 99 || month < 1 || month > 12 || field[4] != '-' || field[7] != '-' {
			return 0, false
		}
		start := monthStart(100*century+year, month)
		p.month = spelling
		p.start = start
		p.days = monthStart(100*century+year, month+1) - start
	}
	day = int64(twoDigits(field[8:]))
	return p.start + day - 1, day >= 1 && day <= p.days
}

func monthStart(year, month int) int64 {
	return time.Date(year, time.Month(month), 1, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
}

// timeOfDay is such as 08:00:00.25+02:00.
type timeOfDay struct {
	seconds, nanoseconds int64 // since midnight in UTC, if it has a zone
	hasZone              bool
}

func parseTimeOfDay(field []byte) (t timeOfDay, ok bool) {
	if len(field) < clockLength || field[2] != ':' || field[5] != ':' {
		return t, false
	}
	hour := twoDigits(field)
	minute := twoDigits(field[3:])
	second := twoDigits(field[6:])
	rest := field[clockLength:]
	t.seconds = int64(3600*hour + 60*minute + second)
	if len(rest) > 0 && rest[0] == '.' {
		var digits []byte
		if digits, rest = decimal.CutDigits(rest[1:]); len(digits) == 0 || len(digits) > 9 {
			return t, false
		}
		fraction, _, _ := parseSmall(digits)
		t.nanoseconds = fraction * decimal.Power(9-len(digits))
	}
	offset, isZone := parseZone(rest)
	t.seconds, t.hasZone = t.seconds-offset, len(rest) > 0
	return t, isZone && hour < 24 && minute < 60 && second < 60
}

// parseZone reads nothing, Z, +02, +0200 or +02:00.
func parseZone(zone []byte) (seconds int64, ok bool) {
	if len(zone) < 3 || zone[0] != '+' && zone[0] != '-' {
		return 0, len(zone) == 0 || string(zone) == "Z"
	}
	hours, minutes := twoDigits(zone[1:]), 0
	if len(zone) > 3 {
		minutes = 100
		if len(zone) == 5 || len(zone) == 6 && zone[3] == ':' {
			minutes = twoDigits(zone[len(zone)-2:])
		}
	}
	seconds = int64(3600*hours + 60*minutes)
	if zone[0] == '-' {
		seconds = -seconds
	}
	return seconds, hours < 24 && minutes < 60
}

// timeParser takes a date alone for its midnight only if the type was chosen.
func (t Type) timeParser(isChosen bool) wordParser {
	days := new(dayParser)
	perSecond := int64(time.Second / t.tick)
	tick := uint32(t.tick)
	return func(field []byte) (int64, bool) {
		var day int64
		var fits bool
		if t.class == timestamp {
			if day, fits = days.parse(field); fits && len(field) == dateLength && isChosen && !t.isUTC {
				return decimal.MulUnits(day*secondsPerDay, perSecond)
			} else if !fits || len(field) == dateLength || field[dateLength] != 'T' && field[dateLength] != ' ' {
				return 0, false
			}
			field = field[dateLength+1:]
		}
		at, isTime := parseTimeOfDay(field)
		ticks, inRange := decimal.MulUnits(day*secondsPerDay+at.seconds, perSecond)
		leavesTheDay := t.class == clock && (at.seconds < 0 || at.seconds >= secondsPerDay)
		fits = isTime && inRange && ticks < math.MaxInt64-perSecond && at.hasZone == t.isUTC && uint32(at.nanoseconds)%tick == 0 && !leavesTheDay
		return ticks + int64(uint32(at.nanoseconds)/tick), fits
	}
}
