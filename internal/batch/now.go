package batch

import (
	"os"
	"sync"
	"time"
)

// Now returns the present. It is the same throughout a process, and for all tools of one job or batch.
var Now = sync.OnceValue(func() time.Time {
	if clock, err := time.Parse(time.RFC3339Nano, os.Getenv(ClockVariable)); err == nil {
		return clock
	}
	return time.Now()
})
