package mrreduce

import (
	"time"

	"mrtools/internal/aggregate"
	"mrtools/internal/memory"
	"mrtools/internal/window"
	"mrtools/mrreduce/panes"
)

// windowStatus returns the word that ends the rows of a window, and whether --top must keep all of them.
type windowStatus func(start, end int64) (word string, keepAll bool)

// windowMargins puts each window's start before its rows and, if status is not nil, its status after them.
func (p *printer) windowMargins(status windowStatus) aggregate.Margins {
	calendar := window.NewCalendar(p.Window)
	var current panes.Interval
	before, after := memory.Scratch(), memory.Scratch()
	return func(key []byte) ([]byte, []byte, bool) {
		if start := aggregate.Window(key); len(before) == 0 || start != current.Start {
			current = panes.Interval{Start: start, End: calendar.End(start)}
			before = append(calendar.AppendStart(before[:0], start), p.plan.Separator)
		}
		if status == nil {
			return before, nil, false
		}
		word, keepAll := status(current.Start, current.End)
		after = append(append(after[:0], p.plan.Separator), word...)
		return before, after, keepAll
	}
}

// sessionMargins puts each session's first and last time before its row.
func (p *printer) sessionMargins() aggregate.Margins {
	before := memory.Scratch()
	return func(times []byte) ([]byte, []byte, bool) {
		before = append(p.appendSessionTime(before[:0], aggregate.Window(times)), p.plan.Separator)
		before = append(p.appendSessionTime(before, aggregate.Window(times[aggregate.WindowSize:])), p.plan.Separator)
		return before, nil, false
	}
}

// appendSessionTime prints RFC 3339, with milliseconds where there are any.
func (p *printer) appendSessionTime(dst []byte, millis int64) []byte {
	layout := time.RFC3339
	if millis%1000 != 0 {
		layout = window.MilliLayout
	}
	return time.UnixMilli(millis).In(p.Window.Zone).AppendFormat(dst, layout)
}
