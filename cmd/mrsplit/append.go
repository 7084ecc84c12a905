package main

import (
	"errors"
	"strings"

	"mrtools/internal/cli"
	"mrtools/internal/memory"
	"mrtools/mrsplit"
)

func (o *options) appendToLog(c mrsplit.Config, operands []string) error {
	switch {
	case o.log == "":
		return cli.Usagef("--retain needs --append")
	case cli.Given(c.Dir != "", c.Lines > 0, c.Size > 0, c.By != "", c.Codec != "", o.Output != "", o.pages != nil, o.step > 0) > 0:
		return cli.Usagef("--append cannot be used with -d, -l, -C, -o, --by, --compress or --range")
	case c.Parts == 0 || c.Key == "" && c.Parts > 1:
		return cli.Usagef("--append needs -n N and, unless N is 1, -k LIST")
	}
	c.Dir = o.log
	return o.Watch(false, func() error { return mrsplit.Append(c, o.retention, operands) })
}

// addRetention reads an age or a size. It takes nothing that could be either, since a misreading deletes data.
func (o *options) addRetention(text string) error {
	switch strings.TrimLeft(text, "0123456789.") {
	case "":
		return errors.New("give it a unit, as in 7d or 10G")
	case "m":
		return errors.New("that could be minutes or megabytes: write " + text + "in or " + strings.ToUpper(text))
	}
	if age, err := cli.ParseDuration(strings.Replace(text, "min", "m", 1)); err == nil && age > 0 {
		o.retention.Age = age
	} else if size, err := memory.ParseSize(text); err == nil {
		o.retention.Size = size
	} else {
		return errors.New("want an age such as 12h or 7d, or a size such as 500M or 10G")
	}
	return nil
}
