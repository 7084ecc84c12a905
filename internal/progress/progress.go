// Package progress draws the status line on stderr.
package progress

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"

	"mrtools/internal/terminal"
)

// A process has one status line, so what it shows is process-wide.
var (
	bytesRead, bytesExpected atomic.Int64
	phase                    atomic.Pointer[string]
)

// Read counts input bytes, as stored.
func Read(n int) { bytesRead.Add(int64(n)) }

// Expect announces input bytes that are still to come.
func Expect(n int64) { bytesExpected.Add(n) }

// Phase names what the tool is doing besides reading.
func Phase(name string) { phase.Store(&name) }

// OnTerminal reports whether somebody may be watching stderr.
func OnTerminal() bool { return term.IsTerminal(int(os.Stderr.Fd())) }

// Reading returns a status text about the input read so far.
func Reading(tool string) func() string {
	start := time.Now()
	return func() string {
		read := bytesRead.Load()
		expected := bytesExpected.Load()
		elapsed := time.Since(start)
		text := fmt.Sprintf("%s: read %s", tool, Bytes(read))
		if expected > 0 && read <= expected {
			text += fmt.Sprintf(" of %s (%d%%)", Bytes(expected), read*100/expected)
		}
		text += fmt.Sprintf(" in %.1fs", elapsed.Seconds())
		if name := phase.Load(); name != nil && *name != "" {
			text += ", " + *name
		}
		return text
	}
}

// Show draws status until stop is called. A terminal gets one line, redrawn and then erased;
// a log gets a line every few seconds and one at the end.
func Show(status func() string) (stop func()) {
	interval, draw, finish := 5*time.Second, terminal.Say, terminal.Say
	if OnTerminal() {
		interval = 200 * time.Millisecond
		draw = redrawLine
		finish = func(string) { redrawLine("") }
	}
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				draw(status())
			case <-done:
				finish(status())
				return
			}
		}
	})
	return sync.OnceFunc(func() {
		close(done)
		drawing.Wait()
	})
}

func redrawLine(text string) {
	text = terminal.Escape(text)
	// A line that wraps cannot be redrawn.
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 0 {
		text = fmt.Sprintf("%.*s", width-1, text)
	}
	fmt.Fprint(os.Stderr, "\r"+text+"\x1b[K")
}

// Bytes spells a size for people.
func Bytes(n int64) string {
	if n < 1024 {
		return fmt.Sprintf("%d B", n)
	}
	size, unit := float64(n)/1024, 0
	for ; size >= 1024; unit++ {
		size /= 1024
	}
	return fmt.Sprintf("%.1f %ciB", size, "KMGTPE"[unit])
}
