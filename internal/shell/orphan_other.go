//go:build !linux

package shell

import "syscall"

func unorphaned() *syscall.SysProcAttr { return nil }
