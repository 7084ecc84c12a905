// Package mrmap turns each record into zero or more.
package mrmap

import (
	"io"

	"mrtools/internal/input"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// Config names the stages.
type Config struct {
	Fields  string
	Words   bool
	Input   input.Options
	Threads int
}

// Run maps the named inputs to out.
func Run(c Config, paths []string, out io.Writer) error {
	in, err := input.Open(paths, c.Input)
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // only mapped files can fail here
	first, err := in.First()
	if err != nil {
		return err
	}
	var fields record.List
	if c.Fields != "" {
		if fields, err = first.ParseList(c.Fields); err != nil {
			return err
		}
	}
	separator := c.Input.Format.Separator
	one := append(make([]byte, 0, 8), separator, '1', '\n')
	transform := func() pipeline.Transform {
		var t record.Table
		var finder wordFinder
		var rows []uint32
		return func(block *record.Block, out []byte) (_ []byte, err error) {
			if c.Words {
				return finder.appendWords(out, block.Data, one), nil
			}
			t.Scan(block, fields.Need())
			rows = rows[:0]
			for row := 0; row < t.Len() && err == nil; row++ {
				var ok bool
				if ok, err = t.Accept(row); ok {
					rows = append(rows, uint32(row))
				}
			}
			if fields == nil {
				return appendLines(out, &t, rows), err
			}
			return appendFields(out, &t, rows, fields, separator), err
		}
	}
	if first.Header != nil {
		header, _ := transform()(&record.Block{Origin: first, Data: append(append(make([]byte, 0, len(first.Header)+65), first.Header...), '\n')}, nil)
		if c.Words {
			header = []byte("word" + string(separator) + "count\n")
		}
		if _, err := out.Write(header); err != nil {
			return err
		}
	}
	return pipeline.Filter(in, c.Threads, transform, out)
}
