package source

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"

	"mrtools/internal/codec"
)

func decoded(stored io.Reader, threads int) (content []byte, err error) {
	text, err := Decode(stored, Decoding{Terminator: '\n', Ahead: 2, Threads: threads})
	if err != nil {
		return nil, err
	}
	defer text.Close()
	return io.ReadAll(text)
}

// checkMembers demands what one decoder gives, and returns its error.
func checkMembers(t *testing.T, name string, stored func() io.Reader) error {
	t.Helper()
	want, wantErr := decoded(stored(), 1)
	got, err := decoded(stored(), 3)
	if fmt.Sprint(err) != fmt.Sprint(wantErr) || !bytes.Equal(got, want) {
		t.Errorf("%s: got %d bytes and %v, want %d and %v", name, len(got), err, len(want), wantErr)
	}
	return wantErr
}

func numberLines(r *rand.Rand, size int) (lines []byte) {
	for len(lines) < size {
		lines = fmt.Appendln(lines, r.Uint64())
	}
	return lines
}

func TestMembersSideBySideAreAsOneDecoder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, c := range []codec.Codec{codec.Gzip, codec.Zstd} {
		var whole []byte
		var starts []int
		for range 8 {
			starts = append(starts, len(whole))
			whole = c.AppendMember(whole, numberLines(r, 70_000+r.IntN(200_000)))
		}
		check := func(name string, damaged bool, parts ...[]byte) {
			t.Helper()
			stored := slices.Concat(parts...)
			name = string(c) + ", " + name
			if err := checkMembers(t, name, func() io.Reader { return bytes.NewReader(stored) }); damaged != errors.As(err, new(*DamageError)) {
				t.Errorf("%s: the error is %v", name, err)
			}
		}
		check("whole", false, whole)
		check("a long member", false, whole, c.AppendMember(nil, numberLines(r, 3*mostPiece)), whole)
		check("more chunks than are held", false, whole, c.AppendMember(nil, make([]byte, 2*pieceChunks*chunkSize)), whole)
		check("padded", c == codec.Zstd, whole, make([]byte, 2*leastPiece))
		check("text at the end", true, whole, []byte("and then some text\n"))
		for _, start := range starts[1:] {
			at := start - 20 - r.IntN(10_000)
			check("truncated", true, whole[:at])
			check("the end of a member is lost", true, whole[:at], whole[start:])
			check("a byte is changed", true, whole[:at], []byte{^whole[at]}, whole[at+1:])
			check("zeros between members", true, whole[:start], make([]byte, 512), whole[start:])
			err := checkMembers(t, "a failed read", func() io.Reader {
				return io.MultiReader(bytes.NewReader(whole[:at]), iotest.ErrReader(io.ErrNoProgress))
			})
			if !errors.Is(err, io.ErrNoProgress) {
				t.Errorf("%s: a failed read gives %v", c, err)
			}
		}
	}
}

func TestAMarkWithinAMemberIsNoCut(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	var stored bytes.Buffer
	for i := range 6 {
		w, _ := gzip.NewWriterLevel(&stored, gzip.NoCompression)
		_, _ = w.Write(numberLines(r, 2*leastPiece))
		if i == 3 {
			_, _ = w.Write(slices.Concat(stored.Bytes()[:2*codec.MagicSize], numberLines(r, leastPiece)))
		}
		_ = w.Close()
	}
	if err := checkMembers(t, "gzip", func() io.Reader { return bytes.NewReader(stored.Bytes()) }); err != nil {
		t.Error(err)
	}
}
