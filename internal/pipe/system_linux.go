package pipe

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const countUnread = unix.TIOCINQ

// splice moves as much of a section into a pipe as it can.
func splice(s *Section, pipe *os.File) {
	conn, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	control(s.File, func(file int) {
		_ = conn.Write(func(out uintptr) (done bool) {
			for s.From < s.To {
				if n, err := unix.Splice(file, &s.From, int(out), nil, int(min(s.To-s.From, 1<<30)), 0); n <= 0 {
					return !errors.Is(err, unix.EAGAIN)
				}
			}
			return true
		})
	})
}

// Enlarge lets a pipe hold several blocks, where the system allows. Other files are left alone.
func Enlarge(file *os.File) {
	control(file, func(fd int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, 1<<20) })
}
