package seglog

import (
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"mrtools/internal/memory"
)

const (
	// Lines wait at most this long for more, so that a live producer's reach the readers promptly.
	linger = 10 * time.Millisecond

	allBuffers    = 16 * memory.MiB
	largestBuffer = 256 * memory.KiB
	expiryPeriod  = time.Minute
)

// Writer is one producer. Its methods may be called concurrently.
type Writer struct {
	retention  Retention
	appenders  []*appender
	bufferSize int

	mu        sync.Mutex
	buffers   [][]byte
	lingering bool
	expired   time.Time
	err       error // the first failure, after which nothing is written
}

// NewWriter returns a producer for the log. The caller must Close it.
func (l *Log) NewWriter(retention Retention) *Writer {
	w := &Writer{retention: retention, buffers: make([][]byte, l.Partitions)}
	w.bufferSize = min(allBuffers/l.Partitions, largestBuffer)
	for _, p := range l.All() {
		w.appenders = append(w.appenders, &appender{Partition: p, retention: retention, start: -1})
	}
	return w
}

// Append adds whole lines to a partition.
func (w *Writer) Append(partition int, lines []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.buffers[partition] = append(w.buffers[partition], lines...); len(w.buffers[partition]) >= w.bufferSize {
		w.flush(partition)
	} else if !w.lingering {
		w.lingering = true
		time.AfterFunc(linger, func() {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.lingering = false
			w.flushAll()
		})
	}
	return w.err
}

func (w *Writer) flushAll() {
	for partition := range w.buffers {
		w.flush(partition)
	}
}

func (w *Writer) flush(partition int) {
	lines, a := w.buffers[partition], w.appenders[partition]
	if w.buffers[partition] = lines[:0]; len(lines) == 0 || w.err != nil {
		return
	}
	if cap(lines) > 4*w.bufferSize { // a long line or a frequent key has stretched it
		w.buffers[partition] = nil
	}
	if w.err = a.append(lines); w.err == nil && (a.rolled || time.Since(w.expired) > expiryPeriod) {
		a.rolled, w.expired = false, time.Now()
		w.err = w.expire()
	}
}

// Close writes what is left. If it succeeds, every line is on disk.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.flushAll(); w.err != nil {
		return w.err
	}
	var syncing errgroup.Group
	syncing.SetLimit(8) // concurrent syncs share journal commits
	for _, a := range w.appenders {
		syncing.Go(a.sync)
	}
	if err := syncing.Wait(); err != nil {
		return err
	}
	return w.expire()
}
