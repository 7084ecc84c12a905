package store

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func openNameless(string) (*os.File, error) { return nil, errors.ErrUnsupported }

// EnlargePipe does nothing: macOS sizes its pipes itself.
func EnlargePipe(*os.File) {}

// Discard does nothing: the space comes back when the file is closed.
func Discard(*os.File, int64, int64) {}

func startWriteback(*os.File, int64, int64) {}

func exchange(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }
