package memory

import (
	"errors"
	"fmt"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// Padding is how far past the end of its data a buffer may be read or scribbled on,
// so that hot loops can move whole words with no tail handling.
const Padding = 64

// HugePage is the size of a huge page.
const HugePage = 2 * MiB

// Reserve returns size zero bytes outside the Go heap. Pages cost nothing until they are touched.
// Large regions get huge pages, except at either end, where small jobs stay.
func Reserve(size int) ([]byte, error) {
	region, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE|unix.MAP_NORESERVE)
	if err != nil {
		return nil, fmt.Errorf("reserving %d MiB of memory: %w", size/MiB, err)
	}
	if size >= 4*HugePage {
		adviseHugePages(region[HugePage/2 : size-HugePage/2])
	}
	return region, nil
}

// ReserveUpTo is Reserve for a budget, which may be more address space than the system grants.
// The size is a whole number of pages, and at least 64 KiB.
func ReserveUpTo(budget int64) ([]byte, error) {
	const step = 64 * KiB
	for ; ; budget /= 2 {
		if region, err := Reserve(int(max(budget&^(step-1), step))); err == nil || budget < 16*MiB {
			return region, err
		}
	}
}

// Release frees a whole region from Reserve or MapFile. A nil region is ignored.
func Release(region []byte) {
	if region != nil {
		_ = unix.Munmap(region[:cap(region)]) // fails only for what is not a region
	}
}

// ErrShrank reports that a file became shorter while it was being read.
var ErrShrank = errors.New("an input file shrank while it was being read")

// Guard runs work, which may read a mapped file, and turns a fault on that file into ErrShrank.
// Every goroutine that reads mapped data needs its own Guard.
func Guard(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = ErrShrank
		default:
			panic(cause)
		}
	}()
	return work()
}

// Discard gives back whole pages of a region, whose content is then undefined.
func Discard(pages []byte) { _ = unix.Madvise(pages, unix.MADV_DONTNEED) }

// NewHuge returns a large buffer on the Go heap whose first use costs few page faults.
func NewHuge(size int) []byte {
	buffer := make([]byte, size)
	adviseHugePages(buffer)
	return buffer
}

// Scratch returns an empty buffer for one thread. It has its cache lines to itself: tiny buffers that
// lie side by side, and belong to different threads, slow all of them down severalfold.
func Scratch() []byte { return make([]byte, 0, 256) }
