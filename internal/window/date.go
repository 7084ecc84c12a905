package window

const daySeconds = 24 * 60 * 60

// Dates are counted in years that start on 1 March, so that a leap day ends its year, and from so long
// ago that no count is negative. Package time does the same at several times the cost.
const (
	eraDays    = 146097 // in 400 years
	shiftEras  = 10
	shiftYears = 400 * shiftEras
	shiftDays  = 719468 + eraDays*shiftEras // up to 1970
)

// daysFromDate returns the days from 1 January 1970 to a date of the Gregorian calendar.
func daysFromDate(year, month, day int64) int64 {
	y, m := uint32(year+shiftYears), uint32(month)
	if m <= 2 {
		y, m = y-1, m+12
	}
	return int64(365*y+y/4-y/100+y/400+(153*(m-3)+2)/5) + day - 1 - shiftDays
}

// dateFromDays is the inverse of daysFromDate.
func dateFromDays(days int64) (year, month, day int64) {
	quarters := 4*uint32(days+shiftDays) + 3
	century, inCentury := quarters/eraDays, quarters%eraDays|3
	y, inYear := 100*century+inCentury/1461, inCentury%1461/4
	m := (5*inYear + 2) / 153
	day = int64(inYear-(153*m+2)/5) + 1
	m += 3
	if m > 12 {
		y, m = y+1, m-12
	}
	return int64(y) - shiftYears, int64(m), day
}

var monthLengths = [...]int64{0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

func dateExists(year, month, day int64) bool {
	if uint64(month) > 12 || day < 1 {
		return false
	}
	return day <= monthLengths[month] || month == 2 && day == 29 && isLeap(year)
}

func isLeap(year int64) bool { return year%4 == 0 && (year%100 != 0 || year%400 == 0) }

// weekday counts from Sunday, as 0.
func weekday(days int64) int64 { return ((days+4)%7 + 7) % 7 }

// isoWeek returns the week of ISO 8601, which belongs to the year that has its Thursday.
func isoWeek(days int64) (year, week int64) {
	thursday := days - (weekday(days)+6)%7 + 3
	year, _, _ = dateFromDays(thursday)
	return year, (thursday-daysFromDate(year, 1, 1))/7 + 1
}
