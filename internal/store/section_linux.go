package store

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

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
