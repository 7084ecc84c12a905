package inflate

import (
	"bufio"
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"
)

// check demands the standard library's verdict and content, and that both stop at the same byte.
func check(t *testing.T, r *Reader, stream []byte, chop func(io.Reader) io.Reader) {
	t.Helper()
	theirs := bytes.NewReader(stream)
	want, wantErr := io.ReadAll(flate.NewReader(theirs))
	ours := bufio.NewReader(chop(bytes.NewReader(stream)))
	r.Reset(ours)
	got, err := io.ReadAll(r)
	if wantErr != nil { // they may notice a symbol apart
		n := min(len(got), len(want))
		got, want = got[:n], want[:n]
	}
	if (err == nil) != (wantErr == nil) || !bytes.Equal(got, want) {
		t.Fatalf("got %d bytes and %v, want %d and %v", len(got), err, len(want), wantErr)
	}
	if rest, _ := io.ReadAll(ours); err == nil && len(rest) != theirs.Len() {
		t.Fatalf("%d bytes are left, want %d", len(rest), theirs.Len())
	}
}

func whole(r io.Reader) io.Reader { return r }

// randomStream has literals that are even or skewed, matches near and far, and blocks of every kind.
func randomStream(rng *rand.Rand, size int) []byte {
	var content []byte
	alphabet, skewed := 1+rng.IntN(256), rng.IntN(2) == 0
	for len(content) < size {
		for range 1 + rng.IntN(1<<rng.IntN(6)) {
			if skewed {
				content = append(content, byte(rng.ExpFloat64()*float64(alphabet)/16))
			} else {
				content = append(content, byte(rng.IntN(alphabet)))
			}
		}
		distance := 1 + rng.IntN(min(len(content), 1<<rng.IntN(16)))
		for range rng.IntN(1 << rng.IntN(10)) {
			content = append(content, content[len(content)-distance])
		}
	}
	var stream bytes.Buffer
	w, _ := flate.NewWriter(&stream, rng.IntN(10)-2)
	for len(content) > 0 {
		n := min(len(content), 1+rng.IntN(1<<rng.IntN(20)))
		_, _ = w.Write(content[:n])
		_ = w.Flush()
		content = content[n:]
	}
	_ = w.Close()
	return stream.Bytes()
}

func TestAgreesWithTheStandardLibrary(t *testing.T) {
	rng, r := rand.New(rand.NewPCG(1, 1)), new(Reader)
	for range 150 {
		stream := append(randomStream(rng, rng.IntN(1<<rng.IntN(21))), "and what follows it, which is not to be taken"...)
		check(t, r, stream, whole)
		if len(stream) > 10_000 {
			continue
		}
		check(t, r, stream, iotest.OneByteReader)
		for range 30 {
			damaged := bytes.Clone(stream)
			damaged[rng.IntN(len(damaged))] ^= 1 << rng.IntN(8)
			check(t, r, damaged, whole)
		}
	}
}

func TestEveryCutIsTruncation(t *testing.T) {
	rng, r := rand.New(rand.NewPCG(2, 2)), new(Reader)
	for range 10 {
		stream := randomStream(rng, 2000)
		for size := range stream {
			r.Reset(bufio.NewReader(bytes.NewReader(stream[:size])))
			if _, err := io.Copy(io.Discard, r); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Fatalf("%d of %d bytes: %v", size, len(stream), err)
			}
		}
	}
}

func TestWhatWasFlushedComesWithoutMoreInput(t *testing.T) {
	var stream bytes.Buffer
	w, _ := flate.NewWriter(&stream, flate.DefaultCompression)
	r, got := new(Reader), make([]byte, 100)
	r.Reset(bufio.NewReader(&stream))
	for i := range 100 {
		line := fmt.Sprintln("line", i)
		_, _ = io.WriteString(w, line)
		_ = w.Flush()
		if n, err := r.Read(got); string(got[:n]) != line || err != nil {
			t.Fatalf("got %q and %v, want %q", got[:n], err, line)
		}
	}
}

func FuzzReader(f *testing.F) {
	rng, r := rand.New(rand.NewPCG(3, 3)), new(Reader)
	for range 20 {
		f.Add(randomStream(rng, rng.IntN(3000)))
	}
	f.Fuzz(func(t *testing.T, stream []byte) { check(t, r, stream, whole) })
}
