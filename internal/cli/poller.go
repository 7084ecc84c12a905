package cli

import "time"

// Go opens its poller's descriptors at the first timer or file that needs them, and crashes if none are left
// by then. A timer makes it take them now.
func init() { time.AfterFunc(time.Hour, func() {}).Stop() }
