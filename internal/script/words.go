package script

import (
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func textOf(command string, node syntax.Node) string {
	return command[node.Pos().Offset():node.End().Offset()]
}

// plainFields returns what some words stand for, if they are only text and quotes. That spares most jobs the start of a bash.
func plainFields(command string, words []*syntax.Word) (fields []string, isPlain bool) {
	if strings.Contains(command, "\r") { // the parser drops some, which bash keeps
		return nil, false
	}
	for _, word := range words {
		field, isPlain := plainText(word.Parts, `\~*?[{$`)
		if !isPlain {
			return nil, false
		}
		fields = append(fields, field)
	}
	return fields, true
}

func plainText(parts []syntax.WordPart, special string) (text string, isPlain bool) {
	for _, part := range parts {
		var more string
		switch part := part.(type) {
		case *syntax.Lit:
			more, isPlain = part.Value, !strings.ContainsAny(part.Value, special)
		case *syntax.SglQuoted:
			more, isPlain = part.Value, !part.Dollar
		case *syntax.DblQuoted:
			more, isPlain = plainText(part.Parts, `\`)
			isPlain = isPlain && !part.Dollar
		default:
			isPlain = false
		}
		if !isPlain {
			return "", false
		}
		text += more
	}
	return text, true
}

// isSameInTasks reports whether expanding a word has no effect, and gives here what it will in each task.
func isSameInTasks(word *syntax.Word) bool {
	return !slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		switch part := part.(type) {
		case *syntax.Lit: // a pattern depends on the task's directory, and a range may be of any length
			return strings.ContainsAny(part.Value, "*?[") || strings.Contains(part.Value, "{") && strings.Contains(part.Value, "..")
		case *syntax.DblQuoted:
			return slices.ContainsFunc(part.Parts, isExpansionOfTask)
		}
		return isExpansionOfTask(part)
	})
}

func isExpansionOfTask(part syntax.WordPart) bool {
	switch part := part.(type) {
	case *syntax.Lit, *syntax.SglQuoted:
		return false
	case *syntax.ParamExp:
		if part.Param == nil {
			return true
		}
		name := part.Param.Value
		_, isSet := os.LookupEnv(name)
		isBare := part.Short || int(part.End().Offset()-part.Pos().Offset()) == len("${"+name+"}")
		setByTask := strings.HasPrefix(name, "MR_") || strings.HasPrefix(name, "mapreduce_") || name == "map_input_file"
		return !isSet || !isBare || setByTask
	}
	return true
}
