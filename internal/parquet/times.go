package parquet

import (
	"encoding/binary"
	"fmt"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// utc ends an instant. With it, unlike Z, times whose fractions differ in length still sort as bytes.
const utc = "+00:00"

func appendDate(dst []byte, days int64) []byte {
	date := time.Unix(days*secondsPerDay, 0).UTC()
	year, month, day := date.Date()
	if year < 0 || year > 9999 {
		return date.AppendFormat(dst, time.DateOnly)
	}
	dst = append(appendTwo(appendTwo(dst, uint64(year)/100), uint64(year)%100), '-')
	return appendTwo(append(appendTwo(dst, uint64(month)), '-'), uint64(day))
}

// appendClock appends the time at some nanoseconds after midnight.
func appendClock(dst []byte, nanoseconds uint64) []byte {
	seconds := nanoseconds / 1e9
	dst = append(appendTwo(dst, seconds/3600%100), ':')
	dst = append(appendTwo(dst, seconds/60%60), ':')
	return appendFraction(appendTwo(dst, seconds%60), nanoseconds%1e9)
}

func appendTwo(dst []byte, n uint64) []byte { return append(dst, '0'+byte(n/10), '0'+byte(n%10)) }

// appendInt96 appends an instant as Spark and Hive store it: nanoseconds and a Julian day, in UTC.
func appendInt96(dst, value []byte) []byte {
	const julianEpoch, perDay = 2_440_588, secondsPerDay * int64(time.Second)
	nanoseconds := signed(value[:8])
	days := signed(value[8:]) - julianEpoch + nanoseconds/perDay
	nanoseconds %= perDay
	if nanoseconds < 0 {
		days, nanoseconds = days-1, nanoseconds+perDay
	}
	return append(appendClock(append(appendDate(dst, days), 'T'), uint64(nanoseconds)), utc...)
}

// appendInterval appends months, days and milliseconds as an ISO 8601 duration.
func appendInterval(dst, value []byte) []byte {
	part := func(i int) uint64 { return uint64(binary.LittleEndian.Uint32(value[4*i:])) }
	dst = fmt.Appendf(dst, "P%dM%dDT%d", part(0), part(1), part(2)/1000)
	return append(appendFraction(dst, part(2)%1000*1e6), 'S')
}
