package wire

import (
	"context"
	"io"

	"mrtools/internal/hint"
)

// Op is the first byte of a request.
type Op byte

// Failure is an error that the other side has sent.
type Failure struct{ Message, Hint string }

func (f *Failure) Error() string { return f.Message }

func failureOf(err error) *Failure {
	if err == nil {
		return nil
	}
	return &Failure{err.Error(), hint.Of(err)}
}

func (f *Failure) err() error {
	if f == nil {
		return nil
	}
	return hint.With(f, f.Hint)
}

type answer[Reply any] struct {
	Reply   Reply
	Failure *Failure
}

// Ask makes a request that has a single reply.
func Ask[Reply, Request any](ctx context.Context, l *Link, op Op, request Request) (reply Reply, err error) {
	s, err := Call(ctx, l, op, request)
	if err != nil {
		return reply, err
	}
	defer s.Close()
	got, err := Receive[answer[Reply]](s)
	if err != nil {
		return reply, err
	}
	return got.Reply, got.Failure.err()
}

// Answer makes a handler for Ask.
func Answer[Request, Reply any](serve func(context.Context, Request) (Reply, error)) func(*Stream) {
	return Handle(func(s *Stream, request Request) {
		reply, err := serve(s.Context(), request)
		_ = Send(s, answer[Reply]{reply, failureOf(err)}) // the caller notices what is missing
	})
}

// Download makes a request whose answer is one transfer, and copies that to w.
func Download[Request any](ctx context.Context, l *Link, op Op, request Request, w io.Writer) error {
	s, err := Call(ctx, l, op, request)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Drain(w)
}

// Supply makes a handler for Download, of a function that writes what is asked for.
func Supply[Request any](write func(Request, io.Writer) error) func(*Stream) {
	return Handle(func(s *Stream, request Request) { s.End(write(request, s.Writer(Data))) })
}
