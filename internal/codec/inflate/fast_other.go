//go:build !amd64 || purego

package inflate

func decodeSteps(t *tables, in []byte, bit int, window []byte, out int) (newBit, newOut int) {
	return decodeStepsPortable(t, in, bit, window, out)
}
