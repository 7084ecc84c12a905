package parquet

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/s2"
)

// checkUnsnap reports whether the quick decoder takes a block, which must then mean to the library what it does to us.
func checkUnsnap(t *testing.T, block []byte) bool {
	t.Helper()
	size, err := s2.DecodedLen(block) // as in decompress, the library reads the header
	if err != nil || size > 1<<20 {
		return false
	}
	_, start := binary.Uvarint(block)
	const guard = "untouched"
	room := append(make([]byte, size+padding), guard...)
	ok := unsnapQuickly(room[:size], append(make([]byte, 0, len(block)+padding), block[start:]...))
	if want, err := s2.Decode(nil, block); ok && (err != nil || !bytes.Equal(room[:size], want)) || !bytes.HasSuffix(room, []byte(guard)) {
		t.Fatalf("%x gives %x, and in the library %x and %v", block, room, want, err)
	}
	return ok
}

func repetitive(r *rand.Rand) (data []byte) {
	for range r.IntN(300) {
		distance, length := 1+r.IntN(1<<r.IntN(13)), r.IntN(1<<r.IntN(9))
		for isLiteral := distance > len(data) || r.IntN(2) == 0; length > 0; length-- {
			if isLiteral {
				data = append(data, byte(r.Uint32()))
			} else {
				data = append(data, data[len(data)-distance])
			}
		}
	}
	return data
}

func TestSnappyAgreesWithTheLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	isBuiltIn := unsnapQuickly(padded(nil, 1), append(padded(nil, 2)[:0], 0, 'a'))
	for range 3000 {
		block := s2.EncodeSnappyBetter(nil, repetitive(r))
		if checkUnsnap(t, block) != isBuiltIn {
			t.Fatalf("%x is refused", block)
		}
		block[r.IntN(len(block))] ^= 1 << r.IntN(8)
		checkUnsnap(t, block)
	}
}

func FuzzSnappy(f *testing.F) {
	f.Add(s2.EncodeSnappy(nil, repetitive(rand.New(rand.NewPCG(3, 4)))))
	f.Add([]byte("\x80\x80\x80\x80\x80\x00"))
	f.Fuzz(func(t *testing.T, block []byte) { checkUnsnap(t, block) })
}
