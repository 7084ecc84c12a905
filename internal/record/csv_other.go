//go:build !amd64 || purego

package record

func replaceChunks(data []byte, from, to byte) (done int) {
	return replaceChunksPortable(data, from, to)
}

func plainChunks([]byte, byte) (plain bool, done int) { return true, 0 }

func regularCSV(*byte, int, []byte, byte) (size, lines int) { return 0, 0 }
