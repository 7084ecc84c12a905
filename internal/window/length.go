package window

import (
	"errors"
	"math"
	"strings"
	"time"
)

// ParseLength reads a length of time such as 500ms, 90s, 1h30m, 7d or 2w. A bare number counts seconds.
func ParseLength(text string) (time.Duration, error) {
	errLength := errors.New("want a length of time such as 500ms, 10s, 5m, 1h or 7d")
	if text == "" || strings.ContainsAny(text, "+-") {
		return 0, errLength
	}
	if strings.Trim(text, "0123456789.") == "" {
		text += "s"
	}
	var total time.Duration
	for _, unit := range []struct {
		suffix string
		hours  time.Duration
	}{{"w", 7 * 24}, {"d", 24}, {"", 1}} {
		piece := text
		if unit.suffix != "" {
			count, rest, found := strings.Cut(text, unit.suffix)
			if !found {
				continue
			}
			piece, text = count+"h", rest
			if strings.Trim(count, "0123456789.") != "" {
				return 0, errLength
			}
		} else if text == "" {
			break
		}
		length, err := time.ParseDuration(piece)
		if err != nil || length > (math.MaxInt64-total)/unit.hours {
			return 0, errLength
		}
		total += length * unit.hours
	}
	return total, nil
}
