package spool

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func TestStreamsGiveBackWhatWasWritten(t *testing.T) {
	for name, file := range map[string]*File{"spill": NewSpill(t.TempDir()), "temp": Temp(t.TempDir())} {
		r := rand.New(rand.NewPCG(1, 2))
		streams, want := make([]*Stream, 5), make([][]byte, 5)
		for i := range streams {
			streams[i] = file.NewStream()
		}
		for step := range 2000 {
			i := r.IntN(len(streams))
			if r.IntN(4) > 0 {
				data := bytes.Repeat([]byte{byte(step)}, r.IntN(1<<r.IntN(16)))
				if _, err := streams[i].Write(data); err != nil {
					t.Fatal(err)
				}
				want[i] = append(want[i], data...)
				continue
			}
			if got, err := io.ReadAll(streams[i].Reader()); err != nil || !bytes.Equal(got, want[i]) || streams[i].Size() != int64(len(got)) {
				t.Fatalf("%s, step %d: got %d bytes and %v, want %d", name, step, len(got), err, len(want[i]))
			}
			streams[i].Discard()
			want[i] = nil
		}
		if file.purpose == spill && file.end > 1<<20 {
			t.Errorf("the spill has grown to %d bytes", file.end)
		}
		file.Close()
	}
}

func TestDamagedOutputIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "spool")
	file, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	extents, err := file.Append(nil, []byte("abc"))
	for _, damaged := range []string{"abd", "ab"} {
		if err := errors.Join(err, os.WriteFile(path, []byte(damaged), 0o600)); err != nil {
			t.Fatal(err)
		}
		if _, err := io.ReadAll(file.Reader(extents)); !errors.Is(err, errDamaged) {
			t.Errorf("%q: got %v", damaged, err)
		}
	}
}
