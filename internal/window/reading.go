package window

// How the pieces of a reading make a time. A piece that the layout lacks is the first of its kind.

// clock returns the seconds since midnight. A leap second stays in its minute.
func (l *layout) clock(r *reading) (seconds int64, ok bool) {
	hours := r.values[hour]
	if l.has[hourOfTwelve] && !l.has[hour] {
		hours = r.values[hourOfTwelve]
	}
	switch {
	case r.meridiem == 'a' && hours > 12:
		return 0, false
	case r.meridiem == 'a':
		hours %= 12
	case r.meridiem == 'p' && hours < 12:
		hours += 12
	}
	seconds = int64(hours*3600 + r.values[minute]*60 + min(r.values[second], 59))
	return seconds, seconds+int64(min(r.Nanos, 1)) <= daySeconds
}

func (l *layout) year(r *reading) int64 {
	v := &r.values
	short := v[yearOfCentury]
	switch {
	case l.has[yearOfISO] && (!l.has[year] || l.has[weekOfISO] && !l.plain):
		return int64(v[yearOfISO])
	case l.has[year]:
		return int64(v[year])
	case !l.has[yearOfCentury]:
		short = v[yearOfISOCentury]
	}
	switch {
	case l.has[century]:
		return int64(100*v[century] + short)
	case short < 69: // as POSIX has it
		return int64(2000 + short)
	}
	return int64(1900 + short)
}

// days returns the date, in days since 1970, if it exists.
func (l *layout) days(r *reading, year int64) (days int64, ok bool) {
	v := &r.values
	countsInYear := l.has[dayOfYear] || l.has[weekOfISO] || l.has[weekFromSunday] || l.has[weekFromMonday]
	if l.has[dayOfMonth] || !countsInYear {
		month, day := int64(v[month]), int64(max(v[dayOfMonth], 1))
		if month == 0 {
			month = int64(max(3*v[quarter]-2, 1))
		}
		return daysFromDate(year, month, day), dateExists(year, month, day)
	}
	newYear := daysFromDate(year, 1, 1)
	if l.has[dayOfYear] {
		days = newYear + int64(v[dayOfYear]) - 1
		return days, days < daysFromDate(year+1, 1, 1)
	}
	first := int64(1) // the weekday on which weeks start
	if l.has[weekFromSunday] && !l.has[weekOfISO] {
		first = 0
	}
	inWeek := int64(0)
	if l.has[dayFromSunday] || l.has[dayFromMonday] {
		inWeek = (int64(max(v[dayFromSunday], v[dayFromMonday])) - first + 7) % 7
	}
	if l.has[weekOfISO] { // the first has 4 January
		days = newYear + 3 - (weekday(newYear+3)+6)%7 + 7*int64(v[weekOfISO]-1) + inWeek
		itsYear, _ := isoWeek(days)
		return days, itsYear == year
	}
	week := int64(max(v[weekFromSunday], v[weekFromMonday]))
	return newYear + (first-weekday(newYear)+7)%7 + 7*(week-1) + inWeek, true
}
