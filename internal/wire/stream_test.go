package wire

import (
	"bufio"
	"bytes"
	"encoding/gob"
	"io"
	"strings"
	"testing"

	"mrtools/internal/mrrun/job"
)

func streamOver(in []byte, out io.Writer, compress bool) *Stream {
	s := &Stream{compress: compress, in: bufio.NewReader(bytes.NewReader(in)), out: bufio.NewWriter(out)}
	s.decoder, s.encoder = gob.NewDecoder(s.in), gob.NewEncoder(s.out)
	return s
}

// FuzzDamagedTransferIsNeverTakenForAnother overwrites a stretch of a transfer, and cuts it.
func FuzzDamagedTransferIsNeverTakenForAnother(f *testing.F) {
	long := bytes.Repeat([]byte("line\n"), 100)
	f.Add(long, true, uint(0), []byte{}, uint(0))
	f.Add(long, true, uint(170), []byte{0xff, 0xff, 0xff, 0x7f}, uint(0))
	f.Add(long, false, uint(200), []byte("x"), uint(0))
	f.Add([]byte("short"), false, uint(0), []byte{}, uint(3))
	f.Fuzz(func(t *testing.T, data []byte, compress bool, at uint, damage []byte, cut uint) {
		var sent, got bytes.Buffer
		sender := streamOver(nil, &sent, compress)
		if !sender.Transfer(bytes.NewReader(data)) || sender.Flush() != nil {
			t.Fatal("the transfer was not sent")
		}
		length := uint(sent.Len())
		arrived := bytes.Clone(sent.Bytes())
		copy(arrived[at%length:], damage)
		arrived = arrived[:length-cut%length]
		err := streamOver(arrived, io.Discard, compress).Drain(&got)
		if err == nil && !bytes.Equal(got.Bytes(), data) || err != nil && bytes.Equal(arrived, sent.Bytes()) {
			t.Fatalf("sent %q, and got %q with the error %v", data, got.Bytes(), err)
		}
	})
}

// FuzzResultsAreReadOrRefused checks that whatever passes for a worker's answer can be passed on.
func FuzzResultsAreReadOrRefused(f *testing.F) {
	var seed bytes.Buffer
	if err := Send(streamOver(nil, &seed, false), job.Result{Header: []byte("a\n")}); err != nil {
		f.Fatal(err)
	}
	f.Add(seed.Bytes())
	f.Add([]byte("Welcome to this host!\n"))
	f.Fuzz(func(t *testing.T, message []byte) {
		result, err := Receive[job.Result](streamOver(message, io.Discard, false))
		if err != nil {
			return
		}
		var again bytes.Buffer
		if err := Send(streamOver(nil, &again, false), result); err != nil {
			t.Fatal(err)
		}
		if relayed, err := Receive[job.Result](streamOver(again.Bytes(), io.Discard, false)); err != nil || !bytes.Equal(relayed.Header, result.Header) {
			t.Fatalf("%+v became %+v: %v", result, relayed, err)
		}
	})
}

func TestNoChangedByteGoesUnnoticed(t *testing.T) {
	var sent bytes.Buffer
	sender := streamOver(nil, &sent, false)
	if !sender.Transfer(strings.NewReader("x")) || sender.Flush() != nil {
		t.Fatal("the transfer was not sent")
	}
	for at := range sent.Len() {
		for value := range byte(16) { // gob's small numbers say which field follows
			arrived, got := bytes.Clone(sent.Bytes()), new(strings.Builder)
			arrived[at] = value
			if err := streamOver(arrived, io.Discard, false).Drain(got); err == nil && got.String() != "x" {
				t.Errorf("with byte %d set to %d, it got %q", at, value, got)
			}
		}
	}
}
