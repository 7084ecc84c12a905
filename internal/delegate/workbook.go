package delegate

import (
	"cmp"
	"io"
	"os"

	"mrtools/internal/pipe"
)

// Sheet says how to read or write a sheet of a workbook.
type Sheet struct {
	TempDir string

	Name    string // to read; "" for the first
	Threads int

	Header bool   // the first line that is written is one
	IsText []bool // by column: its values stay text, whatever they look like
}

// Read returns the sheet of a stored workbook as TSV.
func (s Sheet) Read(workbook io.Reader) (io.ReadCloser, error) {
	return filter(Request{Op: OpReadSheet, Sheet: s}, workbook)
}

// Write makes a workbook of the TSV that write writes. If that fails or does not fit, out gets nothing.
func (s Sheet) Write(out io.Writer, write func(io.Writer) error) error {
	far, near, err := os.Pipe()
	if err != nil {
		return err
	}
	defer near.Close() //nolint:errcheck // a pipe loses nothing at its close
	pipe.Enlarge(near)
	workbook, err := openStream(Request{Op: OpWriteSheet, Sheet: s}, far)
	_ = far.Close() // the server has its own
	if err != nil {
		return err
	}
	defer workbook.Close()
	lines := &sheetLines{server: near}
	if err := write(lines); err != nil && lines.refusal == nil {
		return err
	}
	_ = near.Close()
	_, err = io.Copy(out, workbook) // the reply has the cause of a refusal
	return cmp.Or(err, lines.refusal)
}

type sheetLines struct {
	server  *os.File
	refusal error
}

func (l *sheetLines) Write(p []byte) (n int, err error) {
	n, l.refusal = l.server.Write(p)
	return n, l.refusal
}
