package store

import "os"

// MemoryFile is Temp: macOS has no files in memory.
func MemoryFile(dir string) (*os.File, error) { return Temp(dir) }
