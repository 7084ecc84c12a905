package window

import (
	"strconv"
	"time"
)

// Formatter prints times. Each thread needs its own.
type Formatter struct {
	zone
	steps []step

	days   int64 // the date in values
	values [units]int64
	rare   bool // the format has units beyond the usual six
}

// NewFormatter returns a formatter for a strftime format, and the clocks of location.
func NewFormatter(format string, location *time.Location) (*Formatter, error) {
	steps, err := compile(format)
	f := &Formatter{zone: zone{location: location}, steps: steps}
	for _, s := range steps {
		f.rare = f.rare || s.unit > second
	}
	f.setDate(0)
	return f, err
}

func (f *Formatter) setDate(days int64) {
	v := &f.values
	f.days = days
	v[year], v[month], v[dayOfMonth] = dateFromDays(days)
	if !f.rare {
		return
	}
	v[century] = v[year] / 100
	v[yearOfCentury] = v[year] % 100
	v[quarter] = (v[month] + 2) / 3
	v[dayOfYear] = days - daysFromDate(v[year], 1, 1) + 1
	v[dayFromSunday], v[dayFromMonday] = weekday(days), weekday(days-1)+1
	v[weekFromSunday] = (v[dayOfYear] + 6 - v[dayFromSunday]) / 7
	v[weekFromMonday] = (v[dayOfYear] + 7 - v[dayFromMonday]) / 7
	v[yearOfISO], v[weekOfISO] = isoWeek(days)
	v[yearOfISOCentury] = v[yearOfISO] % 100
}

// Append prints t. Its error reads on from the quoted number.
func (f *Formatter) Append(dst []byte, t Time) ([]byte, error) {
	if t.Seconds < earliest || t.Seconds > latest {
		return dst, errRange
	}
	p, v := f.at(t.Seconds*1000), &f.values
	shifted := uint64(t.Seconds + p.offset/1000 + shiftDays*daySeconds)
	if days := int64(shifted/daySeconds) - shiftDays; days != f.days {
		f.setDate(days)
	}
	clock := uint32(shifted % daySeconds)
	v[hour] = int64(clock / 3600)
	v[minute] = int64(clock / 60 % 60)
	v[second] = int64(clock % 60)
	v[hourOfTwelve] = int64((clock/3600+11)%12 + 1)
	for i := range f.steps {
		s := &f.steps[i]
		if len(s.literal) == 1 {
			dst = append(dst, s.literal[0])
		} else if s.literal != "" {
			dst = append(dst, s.literal...)
		}
		switch n := uint32(v[s.unit]); {
		case s.unit == noUnit:
			dst = f.appendText(dst, s, t, p)
		case s.width == 2 && s.pad == '0' && n < 100:
			dst = appendPair(dst, n)
		case n-1000 < 9000:
			dst = appendPair(appendPair(dst, n/100), n%100)
		default:
			dst = appendPadded(dst, n, s.width, s.pad)
		}
	}
	return dst, nil
}

func appendPair(dst []byte, n uint32) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }

func appendPadded(dst []byte, n uint32, width int, pad byte) []byte {
	for limit := uint32(10); width > 1 && pad != 0; width, limit = width-1, limit*10 {
		if n < limit {
			dst = append(dst, pad)
		}
	}
	return strconv.AppendUint(dst, uint64(n), 10)
}

// appendText prints a directive that is not a plain number.
func (f *Formatter) appendText(dst []byte, s *step, t Time, p *period) []byte {
	switch s.verb {
	case 'b':
		return append(dst, monthNames[f.values[month]-1][:3]...)
	case 'B':
		return append(dst, monthNames[f.values[month]-1]...)
	case 'a':
		return append(dst, dayNames[weekday(f.days)][:3]...)
	case 'A':
		return append(dst, dayNames[weekday(f.days)]...)
	case 'p':
		return append(dst, "AP"[f.values[hour]/12], 'M')
	case 'P':
		return append(dst, "ap"[f.values[hour]/12], 'm')
	case 'N':
		return appendPadded(dst, uint32(t.Nanos), 9, '0')[:len(dst)+s.width]
	case 's':
		return strconv.AppendInt(dst, t.Seconds, 10)
	case 'Z':
		return append(dst, p.name...)
	case 'z':
		return appendOffset(dst, p.offset/1000, s.colons)
	}
	return dst
}

func appendOffset(dst []byte, offset int64, colons int) []byte {
	sign, seconds := byte('+'), uint32(offset)
	if offset < 0 {
		sign, seconds = '-', uint32(-offset)
	}
	dst = appendPair(append(dst, sign), seconds/3600)
	if colons > 0 {
		dst = append(dst, ':')
	}
	dst = appendPair(dst, seconds/60%60)
	if colons > 1 {
		dst = appendPair(append(dst, ':'), seconds%60)
	}
	return dst
}
