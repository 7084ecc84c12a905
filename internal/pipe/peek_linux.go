package pipe

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Peek waits for the first bytes of a pipe, and copies them without taking them. It returns 0 if it cannot.
func Peek(file *os.File, head []byte) (n int) {
	var ends [2]int
	if unix.Pipe2(ends[:], unix.O_CLOEXEC) != nil {
		return 0
	}
	defer unix.Close(ends[0]) //nolint:errcheck // it holds only a copy
	defer unix.Close(ends[1]) //nolint:errcheck // likewise
	conn, err := file.SyscallConn()
	if err != nil {
		return 0
	}
	_ = conn.Read(func(fd uintptr) (done bool) {
		copied, err := unix.Tee(int(fd), ends[1], len(head), 0)
		for errors.Is(err, unix.EINTR) {
			copied, err = unix.Tee(int(fd), ends[1], len(head), 0)
		}
		if copied > 0 {
			n, _ = unix.Read(ends[0], head)
		}
		return !errors.Is(err, unix.EAGAIN)
	})
	return max(n, 0)
}
