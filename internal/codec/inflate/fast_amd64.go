//go:build !purego

package inflate

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI2

func decodeSteps(t *tables, in []byte, bit int, window []byte, out int) (newBit, newOut int) {
	if hasAVX2 {
		return decodeStepsAVX2(t, in, bit, window, out)
	}
	return decodeStepsPortable(t, in, bit, window, out)
}

//go:noescape
func decodeStepsAVX2(t *tables, in []byte, bit int, window []byte, out int) (newBit, newOut int)
