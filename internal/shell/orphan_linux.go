package shell

import "syscall"

// unorphaned has a child get TERM if this process is killed and cannot stop it. Linux also sends that when
// the starting thread ends, which in Go only one does that a goroutine has locked.
func unorphaned() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} }
