package shell

import (
	"bytes"
	"io"

	"mrtools/internal/hint"
	"mrtools/internal/record"
)

// Joiner writes the outputs of commands one after another, with one header and no unfinished line.
type Joiner struct {
	Out        io.Writer
	HasHeaders bool

	header    []byte // of the first output
	firstLine []byte // of this one, so far
	midLine   bool
}

func (j *Joiner) Write(data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	j.midLine = data[len(data)-1] != '\n'
	rest := data
	if j.HasHeaders && !bytes.HasSuffix(j.firstLine, []byte{'\n'}) {
		line, after, ended := bytes.Cut(data, []byte{'\n'})
		j.firstLine, rest = append(j.firstLine, line...), after
		if ended {
			if err := j.endHeader(); err != nil {
				return 0, err
			}
		}
	}
	_, err := j.Out.Write(rest)
	return len(data), err
}

func (j *Joiner) endHeader() (err error) {
	j.firstLine = append(j.firstLine, '\n')
	if j.header == nil {
		j.header = j.firstLine
		_, err = j.Out.Write(j.header)
	} else if !bytes.Equal(j.header, j.firstLine) {
		err = hint.Errorf("under -H each run of the command is given a header, and must write one",
			"the command wrote the header %s, and later %s", record.Excerpt(j.header[:len(j.header)-1]), record.Excerpt(j.firstLine[:len(j.firstLine)-1]))
	}
	return err
}

// EndOutput is called after each command.
func (j *Joiner) EndOutput() (err error) {
	if j.midLine {
		_, err = j.Write([]byte{'\n'})
	}
	j.firstLine = nil
	return err
}
