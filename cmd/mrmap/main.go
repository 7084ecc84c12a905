// Mrmap turns each record into zero or more.
package main

import (
	"io"

	"mrtools/internal/cli"
	"mrtools/mrmap"
)

func main() {
	shared := cli.Shared{Tool: "mrmap"}
	var c mrmap.Config
	cli.Main(&cli.Tool{
		Name:    shared.Tool,
		Usage:   []string{"[OPTION]... [FILE]..."},
		Summary: "Turn each record into zero or more.",
		Options: append([]cli.Option{
			cli.List(&c.Fields, "-f, --fields LIST", "keep these fields, in this order"),
			cli.Bool(&c.Words, "--words", "print each word in lower case, then 1"),
		}, shared.Options("-t -w -H --skip --skip-bad --raw -o -T -P --progress")...),
		Examples: []string{"mrmap --words book.txt | mrreduce -k1 --top 10"},
		Run: func(operands []string) (err error) {
			if c.Input, err = shared.Input(); err != nil {
				return err
			}
			c.Threads = shared.Parallel()
			return shared.Write(func(out io.Writer) error { return mrmap.Run(c, operands, out) })
		},
	})
}
