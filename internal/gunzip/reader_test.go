package gunzip

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"
)

func compress(t testing.TB, level int, content []byte) []byte {
	t.Helper()
	var packed bytes.Buffer
	w, err := gzip.NewWriterLevel(&packed, level)
	if err != nil {
		t.Fatal(err)
	}
	w.Name, w.Comment, w.Extra = "name", "comment", []byte("extra")
	_, err = w.Write(content)
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func decompress(packed io.Reader) ([]byte, error) {
	var r Reader
	r.Reset(packed)
	return io.ReadAll(&r)
}

// sample has literals whose codes take every length, and matches of every length and distance.
func sample(r *rand.Rand, size int) []byte {
	var content []byte
	for len(content) < size {
		for range r.IntN(6) {
			content = append(content, byte(r.ExpFloat64()*12))
		}
		if len(content) > 0 {
			distance := 1 + r.IntN(min(len(content), 1<<r.IntN(16)))
			for range r.IntN(2 << r.IntN(9)) {
				content = append(content, content[len(content)-distance])
			}
		}
	}
	return content[:size]
}

func TestRestoresWhatWasCompressed(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, size := range []int{0, 1, 100, 5000, 3 * outSize} {
		for _, level := range []int{gzip.HuffmanOnly, gzip.NoCompression, gzip.BestSpeed, gzip.DefaultCompression} {
			first, second := sample(r, size), sample(r, r.IntN(size+1))
			packed := append(compress(t, level, first), compress(t, level, second)...)
			for _, source := range []io.Reader{bytes.NewReader(packed), iotest.OneByteReader(bytes.NewReader(packed))} {
				if got, err := decompress(source); err != nil || !bytes.Equal(got, slices.Concat(first, second)) {
					t.Fatalf("size %d, level %d: got %d bytes and %v", size, level, len(got), err)
				}
			}
		}
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	for _, level := range []int{gzip.NoCompression, gzip.DefaultCompression} {
		packed := compress(t, level, sample(rand.New(rand.NewPCG(2, 2)), 700))
		for size := range 2 * len(packed) {
			_, err := decompress(bytes.NewReader(slices.Concat(packed, packed)[:size]))
			if size != len(packed) && !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Fatalf("level %d, cut at %d of twice %d: %v", level, size, len(packed), err)
			}
		}
	}
}

func TestOnlyZerosMayFollow(t *testing.T) {
	packed := compress(t, gzip.BestSpeed, []byte("text"))
	zeros := string(make([]byte, 2*inSize))
	for after, want := range map[string]error{"\x00": nil, zeros: nil, "x": errTrailing, zeros + "x": errTrailing} {
		if got, err := decompress(bytes.NewReader(slices.Concat(packed, []byte(after)))); string(got) != "text" || !errors.Is(err, want) {
			t.Errorf("%d more bytes: got %q and %v, want %v", len(after), got, err, want)
		}
	}
}

func TestDeliversWhatWasFlushedWithoutWaiting(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	var r Reader
	r.Reset(&packed) // which ends, where a pipe would wait
	for _, line := range []string{"one\n", "and two\n"} {
		_, err := io.WriteString(w, line)
		got := make([]byte, len(line))
		err = errors.Join(err, w.Flush())
		if _, readErr := io.ReadFull(&r, got); errors.Join(err, readErr, r.err) != nil || string(got) != line {
			t.Fatalf("got %q and %v, want %q", got, errors.Join(err, readErr, r.err), line)
		}
	}
}

func agreeOnMember(t *testing.T, packed []byte) {
	t.Helper()
	var want []byte
	source := bytes.NewReader(packed)
	oracle, wantErr := gzip.NewReader(source)
	if wantErr == nil {
		oracle.Multistream(false)
		want, wantErr = io.ReadAll(oracle)
	}
	if wantErr == nil {
		packed = packed[:len(packed)-source.Len()]
	}
	got, err := decompress(bytes.NewReader(packed))
	switch {
	case errors.Is(err, errHeader), errors.Is(wantErr, gzip.ErrHeader): // it ignores reserved flags, and refuses long names
	case (err == nil) != (wantErr == nil), (err == nil || errors.Is(wantErr, gzip.ErrChecksum)) && !bytes.Equal(got, want):
		t.Fatalf("%x: got %d bytes and %v, want %d and %v", packed, len(got), err, len(want), wantErr)
	}
}

func TestDamageIsJudgedAsByTheStandardLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 20 {
		packed := compress(t, gzip.DefaultCompression, sample(r, 1<<r.IntN(15)))
		for range 100 {
			damaged := slices.Clone(packed)
			damaged[r.IntN(len(damaged))] ^= 1 << r.IntN(8)
			agreeOnMember(t, damaged)
		}
	}
}

func FuzzAgreesWithTheStandardLibrary(f *testing.F) {
	for _, size := range []int{0, 30, 3000} {
		f.Add(compress(f, gzip.DefaultCompression, sample(rand.New(rand.NewPCG(4, 4)), size)))
	}
	f.Fuzz(agreeOnMember)
}
