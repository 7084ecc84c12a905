package caller

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"mrtools/internal/input"
	"mrtools/internal/record"
)

// Readers returns the reports of the tools that have read a command's input: those that had its stdin or, with none,
// those that may have had it through another program.
func Readers(reports []Report) []Report {
	var direct, indirect []Report
	for _, report := range reports {
		switch {
		case report.Description == nil || !report.Description.Stdin:
		case report.HasStdin:
			direct = append(direct, report)
		default:
			indirect = append(indirect, report)
		}
	}
	if direct != nil {
		return direct
	}
	return indirect
}

// Assumptions returns the names that each of the Readers which were told nothing took from the start of its stdin, by
// its command line. If those differ between the pieces of one input, a tool has misread some.
func Assumptions(readers []Report) map[string][]byte {
	var assumed map[string][]byte
	for _, tool := range readers {
		keepsKeys := tool.Description.Input.Reads().Keyed && tool.Description.Input.Writes().Keyed
		if tool.Seen.Names == nil || keepsKeys {
			continue
		}
		if assumed == nil {
			assumed = map[string][]byte{}
		}
		// Of the same tool run twice, the same counts whichever ended first.
		if earlier, found := assumed[tool.Command]; !found || bytes.Compare(tool.Seen.Names, earlier) < 0 {
			assumed[tool.Command] = tool.Seen.Names
		}
	}
	return assumed
}

// CheckAssumptions returns an error if a tool has assumed other names than it did for an earlier piece.
func CheckAssumptions(earlier, now map[string][]byte) error {
	for _, command := range slices.Sorted(maps.Keys(now)) {
		if names, found := earlier[command]; found && !bytes.Equal(names, now[command]) {
			return fmt.Errorf("%s took its fields to be %s here, but %s in another piece of the input", command, record.Excerpt(now[command]), record.Excerpt(names))
		}
	}
	return nil
}

// WidthsOf returns the numbers of columns that the Readers which were told nothing have assumed, by their command
// lines. If they got several files as one, any record may have been the first of its own.
func WidthsOf(readers []Report, severalFiles bool) map[string]input.Widths {
	widths := map[string]input.Widths{}
	for _, tool := range readers {
		seen := tool.Seen.Width
		if severalFiles {
			seen = tool.Seen.AnyWidth
		}
		if seen.Least > 0 {
			widths[tool.Command] = widths[tool.Command].With(seen)
		}
	}
	return widths
}

// CheckWidths returns an error if a tool's result depends on which line came first, now or in earlier pieces of the file.
func CheckWidths(earlier, now map[string]input.Widths) error {
	for _, command := range slices.Sorted(maps.Keys(now)) {
		if both := now[command].With(earlier[command]); both.Conflict() {
			return fmt.Errorf("%s needs the number of columns, for blank lines or --pad, but pieces of the input may start with %d or with %d", command, both.Least, both.Most)
		}
	}
	return nil
}
