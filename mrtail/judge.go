package mrtail

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"slices"
	"strings"

	"mrtools/internal/caller"
	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/record"
	"mrtools/internal/source"
	"mrtools/internal/store"
)

// judge refuses the work of a command in which a tool, behind another program, took the batch for a whole file.
func (r *runner) judge(reports []caller.Report, p *pending, lines *os.File, next *checkpoint) error {
	readers := caller.Readers(reports)
	continues := slices.ContainsFunc(p.Pieces, func(p piece) bool { return p.Line != 0 })
	lostMark := slices.ContainsFunc(p.Pieces, func(p piece) bool { return p.Marked })
	for _, tool := range readers {
		first := "let " + tool.Tool + " be the first to read the stdin of " + r.option()
		switch {
		case tool.HasStdin:
		case tool.Seen.LineBreaks && p.HasCRs:
			return hint.Errorf(first, "%s in %s reads values with line breaks, from which mrtail may have dropped a CR", tool.Tool, r.option())
		case tool.Seen.Marked && (continues || !r.Read.Input.Raw) && holdsMark(lines, p.Lines.Size):
			return hint.Errorf(first, "%s in %s took the start of a line within a file for a byte order mark", tool.Tool, r.option())
		case lostMark && source.NeedsConverting(tool.Description.Input.Encoding):
			return hint.Errorf(first, "%s in %s would apply --encoding to a file whose byte order mark overrules it", tool.Tool, r.option())
		case tool.Description.Input.Skip > 0 && continues:
			return hint.Errorf(first+"; to skip lines that an earlier program writes, use tail -n +N", "%s in %s would apply --skip to each batch", tool.Tool, r.option())
		}
	}
	assumed := caller.Assumptions(readers)
	if err := caller.CheckAssumptions(next.Assumed, assumed); err != nil {
		return hint.Errorf("name the fields with -f, give mrtail -H for a header, or let that tool be the first to read the stdin of -c", "in -c, %w", err)
	}
	if assumed != nil && !r.Read.Input.Header { // whose headers mrtail compares itself
		next.Assumed = assumed
	}
	return r.checkWidths(caller.WidthsOf(readers, len(p.Pieces) > 1), continues, next)
}

// checkWidths compares the numbers of columns that tools have assumed with those at the start of the file.
func (r *runner) checkWidths(widths map[string]input.Widths, continues bool, next *checkpoint) error {
	var earlier map[string]input.Widths
	if continues {
		earlier = next.Widths
	}
	if err := caller.CheckWidths(earlier, widths); err != nil {
		return hint.Errorf("let that tool be the first to read the stdin of "+r.option(), "in %s, %w", r.option(), err)
	}
	for command, now := range widths {
		if start, found := earlier[command]; found {
			now = start
		}
		widths[command] = input.Widths{Least: now.Least, Most: now.Most} // what a later batch meets is its own matter
	}
	if len(widths) > 0 || !continues {
		next.Widths = widths
	}
	return nil
}

// holdsMark reports whether a batch has the bytes of a byte order mark, or cannot be read to tell.
func holdsMark(batch *os.File, size int64) (found bool) {
	err := eachRun(bufio.NewReaderSize(io.NewSectionReader(batch, 0, size), record.BlockSize), func(run []byte) error {
		found = found || source.HoldsMark(run)
		return nil
	})
	return found || err != nil
}

// option returns the one that gave the command.
func (r *runner) option() string {
	if r.isMapper {
		return "-m"
	}
	return "-c"
}

// checkNames refuses a tool whose format has no place for the field that --with-name adds.
func (r *runner) checkNames(reports []caller.Report, p *pending, lines *os.File) error {
	if len(p.Pieces) == 0 {
		return nil
	}
	name := append(record.AppendValue(nil, []byte(p.Pieces[0].Source)), '\t')
	start := make([]byte, len(name))
	_, _ = lines.ReadAt(start, p.headerSize()) // a short batch has no name
	// The batch itself tells, since it may be that of an earlier run with other options.
	if !bytes.Equal(start, name) {
		return nil
	}
	for _, tool := range caller.Readers(reports) {
		reading := tool.Description.Input
		splitsAtTabs := reading.From == "" || reading.Reads().Quotes && reading.Separator == "\t" || strings.Contains(reading.LogFormat, "\t")
		gotName := tool.HasStdin || bytes.HasPrefix(tool.Seen.First, name)
		if gotName && !splitsAtTabs {
			return hint.Errorf("put cut -f2- | before it, which leaves the names out",
				"%s in %s reads %s, and would take the name that --with-name adds for part of its first field", tool.Tool, r.option(), reading.From)
		}
	}
	return nil
}

// startsWithHeader reports whether a batch's output starts with a header that a tool has written, which the file of
// --append is to have once. It refuses a document, which a second batch would spoil.
func (r *runner) startsWithHeader(result spooled, reports []caller.Report) (bool, error) {
	if !slices.ContainsFunc(reports, func(tool caller.Report) bool { return tool.Header != nil }) {
		return false, nil
	}
	first, err := firstLineAt(r.path(result.File))
	at := slices.IndexFunc(reports, func(tool caller.Report) bool { return tool.Header != nil && bytes.Equal(tool.Header, first) })
	if err != nil || at < 0 {
		return false, err
	}
	writing := reports[at].Description.Input
	if writing.WritesDocument() && !r.isMapper {
		return false, hint.Errorf("append TSV or CSV, and convert that file when it is needed",
			"%s in -c writes %s, to which --append cannot add", reports[at].Tool, writing.To)
	}
	return r.isMapper || !writing.Writes().Whole, nil // each table has a header of its own widths
}

func firstLineAt(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, store.Named(path, err)
	}
	defer file.Close() //nolint:errcheck // it is only read
	return firstLine(file)
}
