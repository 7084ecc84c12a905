package task

import (
	"bytes"
	"context"
	"io"
	"os"
	"sort"

	"mrtools/internal/input"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/spool"
	"mrtools/internal/pipe"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// start says where a piece's records begin in what feed writes.
type start struct {
	line    int64 // lines written before them
	skipped int64 // lines of the piece before them
}

type feeder struct {
	*attempt
	w      *os.File
	lines  int64
	header job.Header
}

// feed writes the decoded lines of a map's pieces, under one header.
func (a *attempt) feed(ctx context.Context, w *os.File) error {
	if a.Spec.Aggregates != "" && a.Spec.Map == "" && !a.Spec.Raw {
		if _, err := io.WriteString(w, input.Mark); err != nil {
			return err
		}
	}
	f := &feeder{attempt: a, w: w}
	for _, piece := range a.Pieces {
		a.result.Read += piece.To - piece.From
		err := a.Input(ctx, piece, func(stored io.Reader) error { return f.feedPiece(piece, stored) })
		if err != nil {
			return located(err, func(line int64, fault *job.Fault) *job.Fault { return at(piece, line, fault) })
		}
	}
	return nil
}

func (f *feeder) feedPiece(piece job.Piece, stored io.Reader) error {
	reader := piece.Open(piece.Name, stored, f.Spec.Input(f.Kind))
	defer reader.Close() //nolint:errcheck // it fails only for mapped files
	origin, err := reader.First()
	if err != nil {
		return err
	}
	header := job.Header{Line: origin.Header, From: piece.Name}
	if piece.From > 0 {
		header.Line = piece.Header
	}
	if f.header.Line == nil && header.Line != nil {
		f.result.InputHeader = header.Line
		f.lines++
		if err := writeLine(f.w, header.Line); err != nil {
			return err
		}
	}
	if err := f.header.Agree(header, f.Spec.Format); err != nil {
		return err
	}
	f.mu.Lock()
	f.starts = append(f.starts, start{f.lines, origin.Skipped})
	f.mu.Unlock()
	if section, ok := stored.(*pipe.Section); ok && len(f.Pieces) == 1 {
		from, plain := piece.PlainStart(reader)
		if records := (pipe.Section{File: section.File, From: from, To: piece.To}); plain && f.needsNoDecoding(records) {
			return records.Splice(f.w)
		}
	}
	return pipeline.Each(reader, 1, func(block *record.Block) error {
		f.lines += int64(block.Lines)
		_, err := f.w.Write(block.Data)
		return err
	})
}

// needsNoDecoding reports whether records can go to the next stage as they are stored, without a copy.
func (f *feeder) needsNoDecoding(records pipe.Section) bool {
	if f.Spec.Aggregates != "" && f.Spec.HidesSplits() { // the tool decodes them
		return true
	}
	if records.To-records.From > record.MaxLine {
		return false
	}
	var check cleanLines
	_, err := spool.Copy(&check, &records)
	return err == nil && check.ended
}

// cleanLines refuses CRs, and notes whether the last line has its LF.
type cleanLines struct{ ended bool }

func (c *cleanLines) Write(p []byte) (int, error) {
	if c.ended = p[len(p)-1] == '\n'; bytes.IndexByte(p, '\r') >= 0 {
		return 0, io.ErrShortWrite
	}
	return len(p), nil
}

// inInput locates faults in what feed wrote.
func (a *attempt) inInput(line int64, fault *job.Fault) *job.Fault {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := sort.Search(len(a.starts), func(i int) bool { return a.starts[i].line >= line }) - 1
	if i < 0 && len(a.starts) > 0 && a.Pieces[0].From == 0 { // the header
		return at(a.Pieces[0], max(a.starts[0].skipped, 1), fault)
	} else if i < 0 {
		fault.Message, fault.Final = a.Pieces[0].Name+": "+fault.Message, true
		return fault
	}
	return at(a.Pieces[i], line-a.starts[i].line+a.starts[i].skipped, fault)
}

func at(piece job.Piece, line int64, fault *job.Fault) *job.Fault {
	fault.Place, fault.Final = &job.Place{Piece: piece, Line: line}, true
	return fault
}
