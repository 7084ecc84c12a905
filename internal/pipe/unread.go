package pipe

import (
	"os"

	"golang.org/x/sys/unix"
)

// Unread returns how many bytes wait at the reading end of a pipe, or -1.
func Unread(pipe *os.File) int {
	unread := -1
	control(pipe, func(fd int) {
		if n, err := unix.IoctlGetInt(fd, countUnread); err == nil {
			unread = n
		}
	})
	return unread
}

// control runs a system call on file without changing its blocking mode, as Fd may.
func control(file *os.File, call func(fd int)) {
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { call(int(fd)) })
	}
}
