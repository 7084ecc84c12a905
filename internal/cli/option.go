package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"mrtools/internal/delegate"
	"mrtools/internal/memory"
	"mrtools/internal/window"
)

// Option is one row of a tool's option table, which feeds the parser, --help and the completions.
type Option struct {
	Short    byte   // 0 if there is none
	Long     string // every option has one
	Value    string // the value's name, such as FILE; "" if it takes none
	Help     string // "" keeps the option out of --help
	Brief    bool   // --help names the option, but does not explain it
	Optional bool   // the value can be left out, and is given only as --long=VALUE
	Choices  []string
	Set      func(value string) error
}

// Func makes an option from a spelling such as "-k, --key LIST", "--top N" or "-r, --reverse".
func Func(spelling, help string, set func(value string) error) Option {
	option := Option{Help: help, Set: set}
	if short, rest, ok := strings.Cut(spelling, ", --"); ok {
		option.Short, spelling = short[1], rest
	}
	option.Long, option.Value, _ = strings.Cut(strings.TrimPrefix(spelling, "--"), " ")
	return option
}

// Parsed makes an option whose value parse reads into target.
func Parsed[T any](target *T, spelling, help string, parse func(string) (T, error)) Option {
	return Func(spelling, help, func(value string) (err error) {
		*target, err = parse(value)
		return err
	})
}

// Bool makes an option with no value.
func Bool(target *bool, spelling, help string) Option {
	return Parsed(target, spelling, help, func(string) (bool, error) { return true, nil })
}

// String makes an option that takes one text. A second, different one is refused, not silently preferred.
func String[T ~string](target *T, spelling, help string) Option {
	given := false
	return Func(spelling, help, func(value string) error {
		if given && T(value) != *target {
			return fmt.Errorf("the option was already given as %q", string(*target))
		}
		*target, given = T(value), true
		return nil
	})
}

// Name is String for a text that cannot be empty, as it is when a script's variable is unset.
func Name(target *string, spelling, help string) Option {
	return checked(String(target, spelling, help), notEmpty)
}

// LocalName is Name for a path that cannot be in an object store. As a path, a URL would make a directory "s3:".
func LocalName(target *string, spelling, help string) Option {
	return checked(Name(target, spelling, help), func(value string) error {
		if delegate.IsURL(value) {
			return errors.New("want a local path: an object cannot be locked or added to")
		}
		return nil
	})
}

// Choice makes an option that takes one of a few words.
func Choice[T ~string](target *T, spelling, help string, choices ...string) Option {
	option := checked(String(target, spelling, help), func(value string) error {
		if slices.Contains(choices, value) {
			return nil
		}
		return errors.New("want one of " + strings.Join(choices, ", "))
	})
	option.Choices = choices
	return option
}

// Strings makes a repeatable option.
func Strings(target *[]string, spelling, help string) Option {
	return Parsed(target, spelling, help, func(value string) ([]string, error) { return append(*target, value), nil })
}

// List makes an option whose repeats add to one comma-separated list.
func List(target *string, spelling, help string) Option {
	return checked(Parsed(target, spelling, help, func(value string) (string, error) {
		if *target != "" {
			value = *target + "," + value
		}
		return value, nil
	}), notEmpty)
}

// Int makes an option that takes a whole decimal number, no less than least.
func Int[T int | int64](target *T, least T, spelling, help string) Option {
	return Parsed(target, spelling, help, func(value string) (T, error) {
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil || T(n) < least {
			return 0, fmt.Errorf("want a whole number, %d or more", least)
		}
		return T(n), nil
	})
}

// Size makes an option that takes a size in bytes.
func Size(target *int64, spelling, help string) Option {
	return Parsed(target, spelling, help, memory.ParseSize)
}

// ParseDuration reads the value of such an option as Duration makes.
func ParseDuration(text string) (time.Duration, error) { return window.ParseLength(text) }

// Duration makes an option that takes a length of time.
func Duration(target *time.Duration, spelling, help string) Option {
	return Parsed(target, spelling, help, ParseDuration)
}

func checked(option Option, check func(string) error) Option {
	set := option.Set
	option.Set = func(value string) error {
		if err := check(value); err != nil {
			return err
		}
		return set(value)
	}
	return option
}

func notEmpty(value string) error {
	if value == "" {
		return errors.New("it must not be empty")
	}
	return nil
}

// spelling is the option as --help shows it.
func (o *Option) spelling() string {
	text := "--" + o.Long
	if o.Short != 0 {
		text = "-" + string(o.Short) + ", " + text
	}
	if o.Value != "" && !o.Optional {
		text += " " + o.Value
	}
	return text
}
