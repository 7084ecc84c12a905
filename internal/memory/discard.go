package memory

import "golang.org/x/sys/unix"

// Discard gives back whole pages of a region, whose content is then undefined.
func Discard(pages []byte) { _ = unix.Madvise(pages, unix.MADV_DONTNEED) }
