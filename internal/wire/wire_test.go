package wire

import (
	"bytes"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
)

const opText Op = 1

// damagingConn changes a byte in each run of Xs.
type damagingConn struct{ net.Conn }

func (c damagingConn) Write(p []byte) (int, error) {
	return c.Conn.Write(bytes.Replace(p, []byte("XXXX"), []byte("XYXX"), 1))
}

func TestTransferIsWholeOrAnError(t *testing.T) {
	ours, theirs := net.Pipe()
	caller, server := Connect(ours, true, 0), Connect(damagingConn{theirs}, false, 0)
	defer caller.Close(nil)
	go server.Serve(Handlers{opText: Handle(func(s *Stream, text string) {
		if text != "cut" {
			s.Transfer(strings.NewReader(strings.Repeat(text, 300_000)))
			return
		}
		_, _ = io.WriteString(s.Writer(Data), text)
		_ = s.Flush()
		s.Close()
	})})
	for text, want := range map[string]error{"whole": nil, "cut": ErrBroken, "X": ErrBroken} {
		s, err := Call(t.Context(), caller, opText, text)
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		if err := s.Drain(&got); !errors.Is(err, want) || err == nil && got.String() != strings.Repeat(text, 300_000) {
			t.Errorf("%s: %d bytes, and %v", text, got.Len(), err)
		}
	}
}
