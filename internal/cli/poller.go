package cli

import (
	"syscall"
	"time"
)

// Go opens its poller's descriptors at the first timer or file that needs them, and crashes if none are left
// by then. Where they may run out that early, a timer makes it take them now.
func init() {
	const few = 256
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil || limit.Cur < few {
		time.AfterFunc(time.Hour, func() {}).Stop()
	}
}
