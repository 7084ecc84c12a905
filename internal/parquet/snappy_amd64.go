//go:build !purego

package parquet

import "golang.org/x/sys/cpu"

// repeatMasks has, for each distance up to 16, the shuffle that repeats so many bytes.
var repeatMasks = func() (masks [17][16]byte) {
	for distance := 1; distance < len(masks); distance++ {
		for i := range masks[distance] {
			masks[distance][i] = byte(i % distance)
		}
	}
	return masks
}()

// unsnapQuickly decodes the elements of a Snappy block, with no branch on their kind: in columns of numbers they are
// short, and follow no pattern. Padding must follow both buffers. It gives up on damage, and on a 4-byte distance.
func unsnapQuickly(dst, elements []byte) (ok bool) {
	return cpu.X86.HasSSSE3 && unsnapSSSE3(dst, elements, &repeatMasks)
}

//go:noescape
func unsnapSSSE3(dst, elements []byte, masks *[17][16]byte) (ok bool)
