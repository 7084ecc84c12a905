package cli

import (
	"fmt"
	"slices"
	"strings"

	"mrtools/internal/hint"
)

// completion returns a static script: completing a word never runs the tool.
func completion(shellName, tool string, options []Option) string {
	shown := slices.DeleteFunc(slices.Clone(options), func(o Option) bool { return o.Help == "" && o.Long != "help" && o.Long != "version" })
	return map[string]func(string, []Option) string{
		"bash": bashCompletion, "zsh": zshCompletion, "fish": fishCompletion,
	}[shellName](tool, shown)
}

func bashCompletion(tool string, options []Option) string {
	var names []string
	var cases strings.Builder
	for _, option := range options {
		names = append(names, "--"+option.Long)
		if len(option.Choices) > 0 {
			fmt.Fprintf(&cases, "\t--%s:*) words='%s' ;;\n", option.Long, strings.Join(option.Choices, " "))
		}
	}
	return fmt.Sprintf(`_%[1]s() {
	local words=
	case $3:$2 in
%[2]s	*:-*) words='%[3]s' ;;
	esac
	COMPREPLY=($(compgen -W "$words" -- "$2"))
}
complete -o default -F _%[1]s %[1]s
`, tool, cases.String(), strings.Join(names, " "))
}

func zshCompletion(tool string, options []Option) string {
	escape := strings.NewReplacer(`[`, `\[`, `]`, `\]`, `:`, `\:`, `\`, `\\`).Replace
	var script strings.Builder
	fmt.Fprintf(&script, "#compdef %s\n_arguments -s -S \\\n", tool)
	for _, option := range options {
		short := "*-" + string(option.Short)
		long := "*--" + option.Long
		tail := "[" + escape(option.Help) + "]"
		if option.Value != "" && !option.Optional {
			action := "_files"
			if len(option.Choices) > 0 {
				action = "(" + strings.Join(option.Choices, " ") + ")"
			}
			short += "+"
			long += "="
			tail += ":" + escape(option.Value) + ":" + action
		}
		if option.Short != 0 {
			fmt.Fprintf(&script, "  %s \\\n", hint.Quote(short+tail))
		}
		fmt.Fprintf(&script, "  %s \\\n", hint.Quote(long+tail))
	}
	return script.String() + "  '*:file:_files'\n"
}

func fishCompletion(tool string, options []Option) string {
	escape := strings.NewReplacer(`'`, `\'`, `\`, `\\`).Replace
	var script strings.Builder
	for _, option := range options {
		fmt.Fprintf(&script, "complete -c %s -l %s -d '%s'", tool, option.Long, escape(option.Help))
		if option.Short != 0 {
			fmt.Fprintf(&script, " -s %c", option.Short)
		}
		if len(option.Choices) > 0 && !option.Optional {
			fmt.Fprintf(&script, " -x -a '%s'", strings.Join(option.Choices, " "))
		} else if option.Value != "" && !option.Optional {
			script.WriteString(" -r")
		}
		script.WriteByte('\n')
	}
	return script.String()
}
