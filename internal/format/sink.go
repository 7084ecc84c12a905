package format

import (
	"bytes"
	"cmp"
	"io"

	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// Output is how a job writes.
type Output struct {
	Options
	Format  record.Format // of the lines that the tool makes
	Header  bool          // -H
	Nulls   record.Nulls
	IsPart  bool // other runs write the other parts of one output
	Live    bool // the lines may pause, and those so far must then be shown
	Threads int
	Budget  int64 // for a Parquet writer; 0 sets no limit
	TempDir string
}

// Sink is the one way out of a tool. It takes lines of fields, and writes them in the job's format:
//
//	sink.Begin(columns)
//	sink.Write(lines)
//
// The header waits for the first line, or for the end, so that a run which fails early prints nothing.
type Sink struct {
	Output // may be changed until the first Write

	out         io.Writer
	columns     *record.Origin
	headerFirst bool // the first line that is written is the header, under -H
	started     bool
	hidesSome   bool // of the columns

	pending []byte // of an unfinished line
	queue   *queue // nil unless the lines are being encoded
}

// Write runs work on a sink that leads to out, and then closes the sink.
func (o Output) Write(out io.Writer, work func(*Sink) error) error {
	s := &Sink{Output: o, out: out}
	s.BeginAtHeader()
	return s.close(work(s))
}

// Begin gives the names and types of the lines' fields. Until the first Write, it may be called again.
func (s *Sink) Begin(columns *record.Origin) {
	s.columns = &record.Origin{Name: "the output", Format: columns.Format, Schema: columns.Schema}
	s.headerFirst = false
	s.columns.HeaderLine = columns.HeaderLine
	s.columns.Raw = true
	s.columns.Nulls = s.Nulls
	s.columns.Use = nil
	_, s.hidesSome = columns.Shown()
	if !columns.IsNamed() { // rows may have any width
		s.columns.DeclareUnnamed(0, columns.Types()...)
	}
}

// BeginAtHeader is Begin for lines that another program has made, and which under -H start with their header.
// A sink starts so.
func (s *Sink) BeginAtHeader(types ...schema.Type) {
	s.Begin(record.MadeUnnamed(s.Format.Separator, types...))
	s.headerFirst = s.Header
}

// Encode takes the place of Write for a tool whose own threads can do the encoder's work, on blocks whose lines are
// still known. write passes its lines through a stage, unless newStage is nil, and then to out.
func (s *Sink) Encode(write func(newStage func() record.Stage, out io.Writer) error) error {
	s.started = true
	encoder, err := s.NewEncoder(s.columns)
	if err != nil {
		return err
	}
	writeLines := func(out io.Writer) error { return write(encoder.NewStage, out) }
	if encoder.layOut != nil {
		return encoder.layOut(s.Output, s.out, writeLines)
	}
	if s.Header && encoder.Header != nil {
		if _, err := s.out.Write(encoder.Header); err != nil {
			return err
		}
	}
	return writeLines(s.out)
}

// Write takes lines, which may be cut anywhere.
func (s *Sink) Write(p []byte) (int, error) {
	switch {
	case len(p) == 0:
		return 0, nil
	case s.Encodes() || s.hidesSome:
		return len(p), s.enqueue(p)
	case !s.started:
		if err := s.writeNoLines(); err != nil {
			return 0, err
		}
	}
	return s.out.Write(p)
}

func (s *Sink) writeNoLines() error {
	return s.Encode(func(func() record.Stage, io.Writer) error { return nil })
}

// enqueue passes whole lines to the encoder.
func (s *Sink) enqueue(p []byte) error {
	if len(s.pending) > 0 || s.queue == nil {
		line, rest, ended := bytes.Cut(p, []byte{'\n'})
		s.pending, p = append(s.pending, line...), rest
		if !ended {
			return nil
		}
		if err := s.sendPending(); err != nil {
			return err
		}
	}
	whole := bytes.LastIndexByte(p, '\n') + 1
	s.pending = append(s.pending[:0], p[whole:]...)
	return s.queue.send(p[:whole])
}

// sendPending ends the unfinished line. The first starts the encoder.
func (s *Sink) sendPending() error {
	s.pending = append(s.pending, '\n')
	line := s.pending
	if s.queue != nil {
		return s.queue.send(line)
	}
	if s.headerFirst {
		header := record.Headed("", s.columns.Format, bytes.Clone(line[:len(line)-1]))
		header.Declare(schema.Stored, schema.Typed(header.Names(), s.columns.Types()))
		s.Begin(header)
		line = nil
	}
	if s.Header { // faults count the output's lines
		s.columns.Skipped = 1
	}
	s.queue = startQueue(s.columns, func(q *queue) error {
		return s.Encode(func(newStage func() record.Stage, out io.Writer) error { return q.drain(s.Threads, newStage, out) })
	})
	return s.queue.send(line)
}

// close waits for the lines that have been written.
func (s *Sink) close(workErr error) error {
	if workErr == nil && len(s.pending) > 0 {
		workErr = s.sendPending()
	}
	switch {
	case s.queue != nil:
		return cmp.Or(workErr, s.queue.close(workErr))
	case workErr == nil && !s.started:
		return s.writeNoLines()
	}
	return workErr
}
