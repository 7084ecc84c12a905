//go:build !purego

package hashtable

import (
	"golang.org/x/sys/cpu"

	"mrtools/internal/expr"
	"mrtools/internal/key"
)

// probeFirstSlot is probeFirstSlotPortable.
func probeFirstSlot(rows, missed []uint32, data []byte, keys []expr.Span, slots, stored []byte, shift int) (count int) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasBMI2 {
		return probeFirstSlotPortable(rows, missed, data, keys, slots, stored, shift)
	}
	return probeFirstSlotAVX2(rows[:len(keys)], missed[:len(keys)], data, keys, slots, stored, shift, &keyShapes)
}

// keyShapes has, for each length, the mask of a short key's words and what is then set in them.
var keyShapes = func() (shapes [shortKey + 2][4]uint64) {
	for n := range shapes {
		shapes[n] = [4]uint64{key.Masks[n&shortKey][0], key.Masks[n&shortKey][1], 0, uint64(n) << 56}
	}
	return shapes
}()

//go:noescape
func probeFirstSlotAVX2(rows, missed []uint32, data []byte, keys []expr.Span, slots, stored []byte, shift int, shapes *[shortKey + 2][4]uint64) (count int)

// probe is probePortable.
func probe(rows, places []uint32, hashed []HashedKey, slots, stored []uint64, bucketSize uint32) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasBMI2 {
		probePortable(rows, places, hashed, slots, stored, bucketSize)
		return
	}
	probeAVX2(rows, places[:len(rows)+probeAhead], hashed[:len(rows)], slots[:len(slots)+probeWidth], stored, bucketSize)
}

//go:noescape
func probeAVX2(rows, places []uint32, hashed []HashedKey, slots, stored []uint64, bucketSize uint32)
