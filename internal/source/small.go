package source

import "syscall"

// IsSmall reports whether an input is a file that ReadSmall can read. Verify has nothing to check in one.
func (in Input) IsSmall() bool {
	size, _ := in.Size()
	return size > 0 && size < watchedSize && in.Path != Stdin && in.Part == nil && in.Object == nil
}

// ReadSmall reads a small file into room, which must be longer than it, with three system calls. It returns nil if
// that fails or the file's size has changed, and so leaves all such cases to Open.
func (in Input) ReadSmall(room []byte) []byte {
	fd, err := syscall.Open(in.Path, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NONBLOCK, 0) // a FIFO may have its name by now
	if err != nil {
		return nil
	}
	defer syscall.Close(fd) //nolint:errcheck // it is only read
	size := int(in.Info.Size())
	if n, err := syscall.Pread(fd, room[:size+1], 0); err != nil || n != size {
		return nil
	}
	return room[:size]
}
