package shell

import "syscall"

// unorphaned has a child get TERM if this process is killed and cannot stop it. Linux also sends that when
// the starting thread ends, but Go ends a thread only with a goroutine that has locked it.
func unorphaned() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} }
