//go:build !purego

package record

import "golang.org/x/sys/cpu"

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

// regularCSV writes at dst the TSV of src, and returns its size. With keep at 0, not -1, it stays at dst.
func regularCSV(dst *byte, keep int, src []byte, separator byte) (size, lines int) {
	if !hasAVX512 || !cpu.X86.HasPCLMULQDQ || len(src) == 0 || src[len(src)-1] != '\n' {
		return 0, 0
	}
	return regularCSVAVX512(dst, keep, src, separator)
}

//go:noescape
func regularCSVAVX512(dst *byte, keep int, src []byte, separator byte) (size, lines int)
