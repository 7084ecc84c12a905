package shell

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// grepWatch tells a grep that found nothing from any other command that exits with 1. Each grep that the text names becomes
// a function whose ERR trap writes to a pipe. bash does not run that trap where the status is tested, as before ||.
type grepWatch struct {
	prelude string
	w       *os.File // nil if no grep is watched
	written chan bool
}

// grepDescriptor is above those that scripts redirect, and below those that bash takes for <(...).
const grepDescriptor = 29

var grepName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b[efz]?grep\b`) })

func watchGreps(text string) (g grepWatch) {
	if !strings.Contains(text, "grep") {
		return g
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(grepName().FindAllString(text, -1)))) {
		if os.Getenv("BASH_FUNC_"+name+"%%") == "" { // the user's own function stays
			g.prelude += fmt.Sprintf(`%s() (trap '[ $? != 1 ] || echo >&%d' ERR; command %[1]s "$@"); `, name, grepDescriptor)
		}
	}
	r, w, err := os.Pipe()
	if err != nil {
		return grepWatch{}
	}
	g.w, g.written = w, make(chan bool, 1)
	go func() {
		defer r.Close() //nolint:errcheck // it is only read
		n, _ := r.Read(make([]byte, 1))
		g.written <- n > 0
		_, _ = io.Copy(io.Discard, r) // under set +e there may be many
	}()
	return g
}

func (g grepWatch) addTo(extra []*os.File) []*os.File {
	if g.w == nil {
		return extra
	}
	files := make([]*os.File, grepDescriptor-2)
	copy(files, extra)
	files[grepDescriptor-3] = g.w
	return files
}

// foundNothing is called once the command has ended.
func (g grepWatch) foundNothing() bool {
	if g.w == nil {
		return false
	}
	g.close()
	select {
	case written := <-g.written:
		return written
	case <-time.After(time.Second): // a daemon has inherited the pipe
		return false
	}
}

func (g grepWatch) close() { _ = g.w.Close() } // it may be nil, or closed
