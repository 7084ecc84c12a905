package cli

import (
	"fmt"
	"strings"
)

// help lists the tool's own options one to a line, and only names the shared ones, to fit a screen.
func (t *Tool) help() string {
	var text strings.Builder
	for i, form := range t.Usage {
		fmt.Fprintf(&text, "%6s %s %s\n", map[bool]string{true: "Usage:"}[i == 0], t.Name, form)
	}
	fmt.Fprintf(&text, "%s\n\n", t.Summary)
	width := 0
	var others []string
	for _, option := range t.Options {
		switch {
		case option.Help != "" && !option.Brief:
			width = max(width, len(option.spelling()))
		case option.Help != "" && option.Short != 0:
			others = append(others, strings.TrimSpace("-"+string(option.Short)+" "+option.Value))
		case option.Help != "":
			others = append(others, option.spelling())
		}
	}
	for _, option := range t.Options {
		if option.Help != "" && !option.Brief {
			fmt.Fprintf(&text, "  %-*s  %s\n", width, option.spelling(), option.Help)
		}
	}
	line := "Also (see man " + t.Name + "):"
	for _, other := range others {
		if len(line)+2+len(other) > 80 {
			text.WriteString(line + "\n")
			line = ""
		}
		line += "  " + other
	}
	fmt.Fprintf(&text, "%s\n\nExamples:\n", line)
	for _, example := range t.Examples {
		fmt.Fprintf(&text, "  %s\n", example)
	}
	return text.String()
}

// Briefly marks options that --help only names.
func Briefly(options ...Option) []Option {
	for i := range options {
		options[i].Brief = true
	}
	return options
}
