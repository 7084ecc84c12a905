package launch

import (
	"bufio"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

type stdio struct {
	io.Reader
	io.WriteCloser
}

// TakeStdio returns a worker's connection. It writes through a second descriptor, because Go ends a process on a broken descriptor 1
// before its children have been stopped.
func TakeStdio() (io.ReadWriteCloser, error) {
	out, err := unix.FcntlInt(1, unix.F_DUPFD_CLOEXEC, 3)
	return stdio{bufio.NewReader(os.Stdin), os.NewFile(uintptr(out), "stdout")}, err
}
