package memory

import "golang.org/x/sys/unix"

func adviseHugePages(region []byte) { _ = unix.Madvise(region, unix.MADV_HUGEPAGE) }

func populate(region []byte) { _ = unix.Madvise(region, unix.MADV_POPULATE_WRITE) }
