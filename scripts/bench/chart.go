package main

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// headline matches a row of the table whose name is in bold, and captures the name and the ratio.
var headline = regexp.MustCompile(`^\| \*\*(.+?)\*\* \|.* \| ([0-9.]+)x \|`)

// drawChart turns the headline rows of a Markdown table into an SVG bar chart.
func drawChart(table io.Reader, svg io.Writer) error {
	const width, labels, barRoom, rowHeight, top = 820, 390, 370, 24, 40
	var names []string
	var ratios []float64
	longest := 1.0
	lines := bufio.NewScanner(table)
	for lines.Scan() {
		if match := headline.FindStringSubmatch(lines.Text()); match != nil {
			ratio, err := strconv.ParseFloat(match[2], 64)
			if err != nil {
				return err
			}
			names = append(names, strings.ReplaceAll(match[1], `\|`, "|"))
			ratios = append(ratios, ratio)
			longest = max(longest, ratio)
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	out, bottom := bufio.NewWriter(svg), top+rowHeight*len(names)
	draw := func(format string, args ...any) { _, _ = fmt.Fprintf(out, format+"\n", args...) } // Flush reports the error
	draw(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13" fill="#222">`, width, bottom+28)
	draw(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	draw(`<text x="%d" y="22" font-weight="bold">Times faster than the fastest peer</text>`, labels)
	even := labels + barRoom/longest
	for i, name := range names {
		y, length := top+rowHeight*i, ratios[i]/longest*barRoom
		draw(`<text x="%d" y="%d" text-anchor="end">%s</text>`, labels-8, y+13, html.EscapeString(name))
		draw(`<rect x="%d" y="%d" width="%.0f" height="17" fill="#3572a5"/>`, labels, y, length)
		draw(`<text x="%.0f" y="%d">%.1fx</text>`, max(labels+length, even)+6, y+13, ratios[i])
	}
	draw(`<path d="M%.0f %dV%d" stroke="#222" stroke-dasharray="3"/>`, even, top-6, bottom)
	draw(`<text x="%.0f" y="%d" text-anchor="middle">the peer</text>`, even, bottom+16)
	draw(`</svg>`)
	return out.Flush()
}
