package wire

import (
	"bytes"
	"crypto/ed25519"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
)

// damagingConn changes a byte in each run of Xs.
type damagingConn struct{ net.Conn }

func (c damagingConn) Write(p []byte) (int, error) {
	return c.Conn.Write(bytes.Replace(p, []byte("XXXX"), []byte("XYXX"), 1))
}

func TestTransferIsWholeOrAnError(t *testing.T) {
	ours, theirs := net.Pipe()
	caller, server := Connect(ours, true, 0), Connect(damagingConn{theirs}, false, 0)
	defer caller.Close(nil)
	go server.Serve(Handlers{OpFile: Handle(func(s *Stream, text string) {
		if text != "cut" {
			s.Transfer(strings.NewReader(strings.Repeat(text, 300_000)))
			return
		}
		_, _ = io.WriteString(s.Writer(Data), text)
		_ = s.Flush()
		s.Close()
	})})
	for text, want := range map[string]error{"whole": nil, "cut": ErrBroken, "X": ErrBroken} {
		s, err := Call(t.Context(), caller, OpFile, text)
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		if err := s.Drain(&got); !errors.Is(err, want) || err == nil && got.String() != strings.Repeat(text, 300_000) {
			t.Errorf("%s: %d bytes, and %v", text, got.Len(), err)
		}
	}
}

func TestOnlyWorkersOfOneJobMeet(t *testing.T) {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	worker := func(job *Authority, host int) *tls.Config {
		public, key, err := ed25519.GenerateKey(nil)
		var setup Setup
		must(errors.Join(err, job.Certify(&setup, host, public)))
		config, err := setup.TLS(key)
		must(err)
		config.ServerName = PeerName(0)
		return config
	}
	ours, err := NewAuthority()
	other, otherErr := NewAuthority()
	must(errors.Join(err, otherErr))
	stranger, nameless := worker(ours, 1), worker(ours, 1)
	stranger.Certificates, nameless.Certificates = worker(other, 1).Certificates, nil
	for name, client := range map[string]*tls.Config{"peer": worker(ours, 1), "stranger": stranger, "nameless": nameless} {
		near, far := net.Pipe()
		go io.Copy(io.Discard, tls.Client(near, client)) //nolint:errcheck // the server's verdict counts
		if err := tls.Server(far, worker(ours, 0)).HandshakeContext(t.Context()); (err == nil) != (name == "peer") {
			t.Errorf("%s: %v", name, err)
		}
		must(far.Close())
	}
}
