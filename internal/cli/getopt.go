package cli

import (
	"fmt"
	"slices"
	"strings"
)

// canonical rewrites arguments in GNU getopt's spellings as "--long=value … -- operand …",
// the one form that urfave/cli reads without surprises.
func canonical(options []Option, args []string) ([]string, error) {
	var flags, operands []string
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		// add takes the option's value from the next argument if none was attached.
		add := func(option *Option, spelled, value string, attached bool) error {
			if option.Value != "" && !option.Optional && !attached {
				if len(args) == 0 {
					return fmt.Errorf("option %s needs a value, %s", spelled, option.Value)
				}
				value, args = args[0], args[1:]
			}
			flags = append(flags, "--"+flagName(option.Long)+"="+value)
			return nil
		}
		var err error
		switch {
		case arg == "--":
			operands, args = append(operands, args...), nil
		case strings.HasPrefix(arg, "--"):
			err = readLong(options, arg, add)
		case len(arg) > 1 && arg[0] == '-':
			err = readCluster(options, arg, add)
		default:
			operands = append(operands, arg)
		}
		if err != nil {
			return nil, err
		}
	}
	return append(append(flags, "--"), operands...), nil
}

type unknownOption string

func (o unknownOption) Error() string { return "unknown option " + string(o) }

type addFunc func(option *Option, spelled, value string, attached bool) error

// readLong accepts any prefix that fits only one option.
func readLong(options []Option, arg string, add addFunc) error {
	spelled, value, attached := strings.Cut(arg, "=")
	var option *Option
	var fitting []string
	for i := range options {
		long := "--" + options[i].Long
		if long == spelled {
			option, fitting = &options[i], nil
			break
		}
		if strings.HasPrefix(long, spelled) {
			option, fitting = &options[i], append(fitting, long)
		}
	}
	switch {
	case option == nil:
		return unknownOption(spelled)
	case len(fitting) > 1:
		return fmt.Errorf("option %s is ambiguous: %s", spelled, strings.Join(fitting, ", "))
	case attached && option.Value == "":
		return fmt.Errorf("option --%s takes no value", option.Long)
	}
	return add(option, spelled, value, attached)
}

// readCluster reads short options, the last of which may have its value attached: -nrk2,2.
func readCluster(options []Option, arg string, add addFunc) error {
	for rest := arg[1:]; rest != ""; rest = rest[1:] {
		spelled := "-" + rest[:1]
		at := slices.IndexFunc(options, func(o Option) bool { return o.Short == rest[0] && o.Short != 0 })
		if at < 0 {
			return unknownOption(spelled)
		}
		option := &options[at]
		if option.Value != "" && !option.Optional {
			return add(option, spelled, rest[1:], len(rest) > 1)
		}
		if err := add(option, spelled, "", false); err != nil {
			return err
		}
	}
	return nil
}
