package clitest

import (
	"os"
	"os/signal"
	"syscall"
)

// A signal that is ignored, as under nohup or in a script's background, stays ignored in the tools, which
// then cannot be tested with it. One that is caught here has its default action there.
func init() {
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
}
