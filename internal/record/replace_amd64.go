//go:build !purego

package record

func replaceChunks(data []byte, from, to byte) (done int) {
	if !hasAVX2 || len(data) < 32 {
		return replaceChunksPortable(data, from, to)
	}
	replaceAVX2(data[:len(data)&^31], from, to)
	return len(data) &^ 31
}

// plainChunks is isPlainPortable for as much as it returns.
func plainChunks(data []byte, separator byte) (plain bool, done int) {
	if done = (len(data) - 1) &^ 31; !hasAVX2 || done == 0 { // it looks one byte ahead
		return true, 0
	}
	return isPlainAVX2(data[:done], separator), done
}

//go:noescape
func replaceAVX2(data []byte, from, to byte)

//go:noescape
func isPlainAVX2(data []byte, separator byte) bool
