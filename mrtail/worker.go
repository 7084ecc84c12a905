package mrtail

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"mrtools/internal/input"
	"mrtools/internal/launch"
	"mrtools/internal/record"
	"mrtools/internal/sealed"
	"mrtools/internal/wire"
	"mrtools/mrtail/follow"
)

// worker reads one host's files for the mrtail that has started it.
type worker struct {
	Config
	link      *wire.Link
	host      string
	reader    *follow.Reader
	mapper    *runner // nil unless there is a Map
	inherited []*os.File

	heads    headCache
	deferred sealed.Text // the header of the files that the last parcel turned away
	warnings []notice
}

// Serve is a worker. It talks on stdin and stdout, until the other side hangs up or falls silent.
func Serve(version string) error {
	conn, err := launch.TakeStdio()
	if err != nil {
		return err
	}
	w := &worker{link: wire.Connect(conn, false, 4*hostSilence)}
	w.link.Serve(wire.Handlers{
		opOpen: wire.Answer(func(_ context.Context, s setup) (bool, error) { return true, w.open(s, version) }),
		opPoll: wire.Handle(w.sendParcel),
		opLook: wire.Answer(w.look),
	})
	return nil
}

func (w *worker) open(s setup, version string) (err error) {
	var from place
	if w.Config, from, err = s.unpack(version); err != nil {
		return err
	}
	w.link.Remote.Store(s.Host != launch.Local)
	w.host, w.deferred, w.heads = s.Host, "", headCache{}
	w.Read.Warn = func(err error) { w.warnings = append(w.warnings, noticeOf("", err)) }
	for len(w.inherited) < s.Outputs {
		w.inherited = append(w.inherited, os.NewFile(uintptr(3+len(w.inherited)), "output"))
	}
	for _, file := range w.inherited {
		info, err := file.Stat()
		if err != nil {
			return err
		}
		w.Read.Outputs = append(w.Read.Outputs, info)
	}
	if w.reader != nil {
		w.reader.Close()
	}
	if w.Map != "" {
		return w.openMapper(from)
	}
	w.reader = follow.New(w.Sources, from.Position, w.Read)
	return nil
}

// sendParcel sends the new lines, and then their receipt.
func (w *worker) sendParcel(s *wire.Stream, request pollRequest) {
	var sent receipt
	var stopped *follow.SourceError
	var err error
	if w.mapper != nil {
		stopped, err = w.sendMapped(s.Writer(wire.Data), &sent)
	} else {
		stopped, err = w.sendLines(s.Writer(wire.Data), request, &sent)
	}
	if err == nil && w.State != "" {
		err = w.reader.Sync()
	}
	s.End(err)
	if err != nil {
		return
	}
	if stopped != nil {
		sent.Faults = append(sent.Faults, noticesOf(stopped)...)
		sent.AllStop = stopped.All
		sent.CaughtUp = !stopped.Behind
	}
	for _, absent := range w.reader.TakeAbsent() {
		sent.Absent = append(sent.Absent, noticeOf(absent.Operand, absent.Err))
	}
	sent.Warnings, w.warnings = w.warnings, nil
	_ = wire.Send(s, sent) // the other side notices what is missing
}

func noticesOf(stopped *follow.SourceError) (notices []notice) {
	for i, fault := range stopped.Faults {
		notices = append(notices, noticeOf(stopped.Sources[i], fault))
	}
	return notices
}

func (w *worker) sendLines(out io.Writer, request pollRequest, sent *receipt) (stopped *follow.SourceError, err error) {
	to := &sender{worker: w, out: out, refused: request.Refused, receipt: sent}
	sent.Header, w.deferred = w.deferred, ""
	if sent.CaughtUp, err = w.reader.Poll(namedSink{to, w.host}); errors.As(err, &stopped) {
		err = nil
	}
	if position, changed := w.reader.Position(); changed && err == nil {
		sent.Place, err = json.Marshal(place{Position: position})
	}
	return stopped, err
}

// sender is the sink that makes a parcel of lines as they are. It has one header, since it goes into one batch.
type sender struct {
	*worker
	out     io.Writer
	refused map[sealed.Text]notice
	receipt *receipt
}

func (s *sender) Header(origin *record.Origin) error {
	if why, isRefused := s.refused[sealed.Text(origin.HeaderLine)]; isRefused {
		return why.err()
	}
	return nil
}

func (s *sender) Begin(found follow.Piece) error {
	headSize := 0
	if s.Command != "" {
		headSize = input.HeadSize
	}
	if len(s.receipt.Pieces) >= fullHeads {
		headSize = min(headSize, smallHead)
	}
	p, err := pieceOf(found, headSize)
	if err != nil {
		return err
	}
	if s.receipt.Header == "" {
		s.receipt.Header = p.Header
	} else if p.Header != s.receipt.Header {
		s.deferred = p.Header
		return follow.ErrLater
	}
	sent := sentPiece{Piece: p, SameHead: len(p.Head) > 0 && bytes.Equal(s.heads[p.Source], p.Head)}
	s.heads.keep(p)
	if sent.SameHead {
		sent.Piece.Head = nil
	}
	s.receipt.Pieces = append(s.receipt.Pieces, sent)
	return nil
}

func (s *sender) Lines(lines []byte) error {
	s.receipt.Pieces[len(s.receipt.Pieces)-1].Piece.Size += int64(len(lines))
	_, err := s.out.Write(lines)
	return err
}

// namedSink puts a host's name before the names of its files.
type namedSink struct {
	follow.Sink
	host string
}

func (s namedSink) Begin(p follow.Piece) error {
	p.Source, p.File = onHost(s.host, p.Source), onHost(s.host, p.File)
	return s.Sink.Begin(p)
}

func onHost(host, name string) string {
	if host == launch.Local || name == "" {
		return name
	}
	return host + ":" + name
}

func (w *worker) look(_ context.Context, request lookRequest) (sighting, error) {
	found, err := lookAt(w.reader, request.Explain)
	for _, absent := range w.reader.TakeAbsent() {
		found.Absent = append(found.Absent, noticeOf(absent.Operand, absent.Err))
	}
	return found, err
}
