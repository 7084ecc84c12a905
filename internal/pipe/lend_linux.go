package pipe

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// Capacity returns how many bytes out can hold, if it is a pipe that Lend works on, and otherwise 0.
func Capacity(out io.Writer) (size int) {
	if file, isFile := out.(*os.File); isFile {
		control(file, func(fd int) { size, _ = unix.FcntlInt(uintptr(fd), unix.F_GETPIPE_SZ, 0) })
	}
	return max(size, 0)
}

// Lend writes data without copying it, if out is a pipe. So data must neither change nor be freed until Capacity
// further bytes have been written, by which time the reader has had it. The reader must read, and not splice.
func Lend(out io.Writer, data []byte) error {
	if file, isFile := out.(*os.File); isFile && Capacity(file) > 0 {
		conn, err := file.SyscallConn()
		if err != nil {
			return err
		}
		_ = conn.Write(func(fd uintptr) (done bool) { // Write meets any failure again
			for len(data) > 0 {
				pages := unix.Iovec{Base: &data[0]}
				pages.SetLen(len(data))
				n, err := unix.Vmsplice(int(fd), []unix.Iovec{pages}, unix.SPLICE_F_NONBLOCK)
				if err != nil {
					return !errors.Is(err, unix.EAGAIN)
				}
				data = data[n:]
			}
			return true
		})
	}
	_, err := out.Write(data)
	return err
}
