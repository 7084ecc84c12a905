package temp

import (
	"errors"
	"os"
)

// MemoryFile is File: macOS has no files in memory.
func MemoryFile(dir string) (*os.File, error) { return File(dir) }

func openNameless(string) (*os.File, error) { return nil, errors.ErrUnsupported }

// Discard does nothing: the space comes back when the file is closed.
func Discard(*os.File, int64, int64) {}

func isInMemory(string) bool { return false }
