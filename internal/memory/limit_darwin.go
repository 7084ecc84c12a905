package memory

import "golang.org/x/sys/unix"

func fromMachine() uint64 {
	size, _ := unix.SysctlUint64("hw.memsize") // a failure gives 0
	return size
}

func fromCgroup() uint64 { return 0 }
