//go:build !amd64 || purego

package record

func replaceChunks(data []byte, from, to byte) (done int) {
	return replaceChunksPortable(data, from, to)
}

func countChunks([]byte, byte) (lines int, hasCR bool, done int) { return 0, false, 0 }

func plainChunks([]byte, byte) (plain bool, done int) { return true, 0 }

func regularCSV(*byte, int, []byte, byte) (size, lines int) { return 0, 0 }
