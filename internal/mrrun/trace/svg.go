package trace

import (
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"mrtools/internal/progress"
)

// The layout, in pixels.
const (
	left, plotWidth, right = 150, 780, 30
	top, laneHeight        = 56, 20
	charWidth              = 7 // at most, for what the labels hold
)

// colors stay apart for readers who cannot tell red from green.
var colors = map[string]string{"map": "#0072b2", "with": "#8860b0", "reduce": "#007f5f", "task": "#0072b2", "stopped": "#767676", "failed": "#d55e00"}

// class is what the legend calls a span's colour.
func (s Span) class() string {
	switch s.Status {
	case "0":
		return s.Phase
	case "stopped":
		return s.Status
	}
	return "failed"
}

// picture draws times up to end.
type picture struct {
	out io.Writer // it keeps the first error
	end time.Duration
}

func (p picture) x(t time.Duration) float64 { return left + plotWidth*float64(t)/float64(p.end) }

func (p picture) text(x float64, y int, attributes, text string) {
	_, _ = fmt.Fprintf(p.out, "<text x=\"%.1f\" y=\"%d\"%s>%s</text>\n", x, y, attributes, escape(text))
}

func (p picture) rect(x float64, y int, width float64, height int, color, title string) {
	if title != "" {
		title = "<title>" + escape(title) + "</title>"
	}
	_, _ = fmt.Fprintf(p.out, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\">%s</rect>\n", x, y, width, height, color, title)
}

// escape also replaces the bytes that XML cannot hold.
func escape(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text))
	return escaped.String()
}

func writeSVG(out io.Writer, lanes []lane) {
	p, attempts := picture{out: out, end: time.Millisecond}, map[string]int{}
	for _, l := range lanes {
		for _, span := range l.spans {
			p.end = max(p.end, span.End)
			attempts[span.class()]++
		}
	}
	const width = left + plotWidth + right
	height := top + len(lanes)*laneHeight + 12
	_, _ = fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="11">`+"\n", width, height)
	p.rect(0, 0, width, height, "#fff", "")
	p.text(10, 21, ` font-weight="bold"`, "mrrun, "+p.end.Round(time.Millisecond).String())
	x := float64(left)
	for _, class := range slices.Sorted(maps.Keys(attempts)) {
		label := fmt.Sprintf("%s (%d)", class, attempts[class])
		p.rect(x, 11, 12, 12, colors[class], "")
		p.text(x+17, 21, "", label)
		x += float64(30 + charWidth*len(label))
	}
	for t, step := time.Duration(0), tickStep(p.end); t <= p.end; t += step {
		p.rect(p.x(t), top-6, 1, len(lanes)*laneHeight+8, "#ddd", "")
		p.text(p.x(t), top-10, ` text-anchor="middle" fill="#555"`, fmt.Sprintf("%g s", float64(t)/float64(time.Second)))
	}
	for i, l := range lanes {
		p.lane(l, top+i*laneHeight)
	}
	_, _ = io.WriteString(out, "</svg>\n")
}

// tickStep returns 1, 2 or 5 times a power of ten, which gives at most ten ticks.
func tickStep(end time.Duration) time.Duration {
	step := time.Duration(math.Pow10(int(math.Log10(float64(end))) - 1))
	for _, factor := range []time.Duration{1, 2, 5} {
		if 10*factor*step >= end {
			return factor * step
		}
	}
	return 10 * step
}

func (p picture) lane(l lane, y int) {
	if l.slot == 1 {
		p.rect(10, y-1, left+plotWidth-10, 1, "#bbb", "")
		p.text(10, y+13, "", fmt.Sprintf("%.16s", l.host))
	}
	p.text(left-8, y+13, ` text-anchor="end" fill="#555"`, fmt.Sprint(l.slot))
	drawnTo := map[string]float64{}
	for _, s := range l.spans {
		// Of the attempts within one pixel, one of each colour is enough. So a million tasks make a small file.
		from, to := p.x(max(s.Start, 0)), p.x(s.End)
		if to <= drawnTo[s.class()] {
			continue
		}
		width := max(to-from-1, 1)
		drawnTo[s.class()] = from + width
		p.rect(from, y+1, width, laneHeight-3, colors[s.class()], fmt.Sprintf("%s (%s), attempt %d, status %s: %v, CPU %v, read %s, wrote %s",
			s.Task, s.Input, s.Attempt, s.Status, (s.End-s.Start).Round(time.Millisecond), s.CPU.Round(time.Millisecond), progress.Bytes(s.Read), progress.Bytes(s.Written)))
		for _, label := range []string{s.Task, strings.TrimPrefix(s.Task, s.Phase+"-")} {
			if float64(charWidth*len(label)+4) <= width {
				p.text(from+3, y+13, ` fill="#fff" pointer-events="none"`, label)
				break
			}
		}
	}
}
