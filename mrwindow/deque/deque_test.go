package deque

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"mrtools/internal/memory"
)

var words = Codec[uint64]{
	Size:   func(*uint64) int { return 64 },
	Append: func(dst []byte, n *uint64) []byte { return binary.BigEndian.AppendUint64(dst, *n) },
	Cut: func(data []byte, n *uint64) []byte {
		*n = binary.BigEndian.Uint64(data)
		return data[8:]
	},
}

func TestAgreesWithASlice(t *testing.T) {
	for _, budget := range []int64{0, 40 * memory.KiB, memory.GiB} {
		rng := rand.New(rand.NewPCG(1, 1))
		d := New(words, memory.Resources{Budget: budget, TempDir: t.TempDir()})
		var want []uint64
		for range 3000 {
			action := rng.IntN(100)
			for range rng.IntN(1 << rng.IntN(12)) {
				switch {
				case action < 52 || len(want) == 0:
					want = append(want, rng.Uint64())
					d.PushBack(want[len(want)-1])
				case action < 75:
					if got := d.PopFront(); got != want[0] {
						t.Fatalf("budget %d: the front is %d, want %d", budget, got, want[0])
					}
					want = want[1:]
				case action < 99:
					if got := *d.Back(); got != want[len(want)-1] {
						t.Fatalf("budget %d: the back is %d, want %d", budget, got, want[len(want)-1])
					}
					d.DropBack()
					want = want[:len(want)-1]
				default:
					d.Clear()
					want = nil
				}
			}
			if d.Len() != len(want) || d.Err() != nil {
				t.Fatalf("budget %d: %d values, want %d: %v", budget, d.Len(), len(want), d.Err())
			}
		}
		d.Close()
	}
}

func TestKeepsAFailureOfItsFile(t *testing.T) {
	d := New(words, memory.Resources{TempDir: t.TempDir() + "/none"})
	defer d.Close()
	for i := range uint64(1000) {
		d.PushBack(i)
	}
	for range 1000 {
		d.PopFront()
	}
	if d.Err() == nil || d.Len() != 0 {
		t.Errorf("%d values are left, and the error is %v", d.Len(), d.Err())
	}
}
