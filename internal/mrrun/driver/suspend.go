package driver

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"mrtools/internal/mrrun/protocol"
	"mrtools/internal/wire"
)

// surviveSuspension lets the job go on after Ctrl-Z. Workers stop when the driver is silent, so it first tells them to wait.
func (f *fleet) surviveSuspension() {
	const longestSuspension = 24 * time.Hour // a driver that is cut off meanwhile cannot hang up
	if f.Local() || signal.Ignored(syscall.SIGTSTP) {
		return
	}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGTSTP, syscall.SIGCONT)
	go func() {
		for sig := range signals {
			if sig == syscall.SIGCONT {
				f.announceSilence(f.HostTimeout)
			} else {
				f.announceSilence(longestSuspension)
				_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
			}
		}
	}()
}

// announceSilence tells the other hosts how long the driver may be silent. One that is slow to answer is not waited for.
func (f *fleet) announceSilence(silence time.Duration) {
	ctx, cancel := context.WithTimeout(f.ctx, 2*time.Second)
	defer cancel()
	var asking sync.WaitGroup
	f.mu.Lock()
	for _, h := range f.hosts {
		if link := h.link; link != nil && link.Remote.Load() {
			asking.Go(func() {
				_, _ = wire.Ask[protocol.Greeting](ctx, link, protocol.OpHello, protocol.Hello{Silence: silence})
			})
		}
	}
	f.mu.Unlock()
	asking.Wait()
}
