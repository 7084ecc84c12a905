package task

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"os"
	"strconv"
	"time"
)

// withStderr runs work with a.stderr open for its commands.
func (a *attempt) withStderr(ctx context.Context, work func(context.Context) error) error {
	messages, stderr, err := os.Pipe()
	if err != nil {
		return err
	}
	defer messages.Close() //nolint:errcheck // it is only read
	a.stderr = stderr
	passed := make(chan struct{})
	go func() {
		defer close(passed)
		a.passMessages(bufio.NewReader(messages))
	}()
	err = work(ctx)
	_ = stderr.Close() // this process wrote nothing to it
	// A process that has left the group may never close the pipe. The last words get a moment.
	hurry := func() { _ = messages.SetDeadline(time.Now().Add(time.Second)) }
	defer context.AfterFunc(ctx, hurry)()
	if err != nil {
		hurry()
	}
	<-passed
	return err
}

// passMessages acts on Hadoop Streaming's reporter lines, and passes on the others.
func (a *attempt) passMessages(messages *bufio.Reader) {
	if _, err := messages.Peek(1); err != nil { // most tasks have none, and need no buffer
		return
	}
	out := bufio.NewWriterSize(a.Stderr, 64<<10) // each write is kept track of until the task ends
	defer out.Flush()                            //nolint:errcheck // it fails only with the attempt's connection
	for atStart := true; ; {
		text, err := messages.ReadSlice('\n')
		whole := !errors.Is(err, bufio.ErrBufferFull)
		if len(text) > 0 && (!atStart || !whole || !a.report(bytes.TrimSpace(text))) {
			_, _ = out.Write(text)
		}
		atStart = whole
		if whole && err != nil {
			return
		}
	}
}

func (a *attempt) report(line []byte) (understood bool) {
	const mostCounters = 1000
	if status, ok := bytes.CutPrefix(line, []byte("reporter:status:")); ok {
		a.Status(status)
		return true
	}
	counter, ok := bytes.CutPrefix(line, []byte("reporter:counter:"))
	comma := bytes.LastIndexByte(counter, ',')
	if !ok || bytes.Count(counter, []byte(",")) < 2 {
		return false
	}
	amount, err := strconv.ParseInt(string(bytes.TrimSpace(counter[comma+1:])), 10, 64)
	a.mu.Lock()
	defer a.mu.Unlock()
	name := string(counter[:comma])
	if _, known := a.result.Counters[name]; err != nil || !known && len(a.result.Counters) >= mostCounters {
		return false
	}
	if a.result.Counters == nil {
		a.result.Counters = map[string]int64{}
	}
	a.result.Counters[name] += amount
	return true
}
