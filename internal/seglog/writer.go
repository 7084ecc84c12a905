package seglog

import (
	"cmp"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"mrtools/internal/memory"
)

const (
	// Lines wait at most this long for more, so that a live producer's reach the readers promptly.
	// Each append has a fixed cost, so with many partitions they wait longer.
	linger             = 10 * time.Millisecond
	lingerPerPartition = 200 * time.Microsecond

	allBuffers    = 16 * memory.MiB
	largestBuffer = 512 * memory.KiB
	mostStretch   = 4 // how far a long line or a frequent key may stretch a buffer that is kept
	mostFlushes   = 8 // concurrent syncs share journal commits
	expiryPeriod  = time.Minute
)

// Writer is one producer. Its methods may be called concurrently.
type Writer struct {
	log        *Log
	retention  Retention
	bufferSize int

	mu        sync.Mutex
	queues    []*queue
	flushes   errgroup.Group
	lingering bool
	expired   time.Time
	err       error // the first failure, after which nothing is written
}

// queue gathers a partition's lines while the last ones are being appended.
type queue struct {
	*appender
	lines, flushing []byte
	flushed         chan error // nil if no flush is under way
}

// NewWriter returns a producer for the log. The caller must Close it.
func (l *Log) NewWriter(retention Retention) *Writer {
	w := &Writer{log: l, retention: retention, bufferSize: l.bufferSize(), expired: time.Now()}
	w.flushes.SetLimit(mostFlushes)
	for _, p := range l.All() {
		w.queues = append(w.queues, &queue{appender: newAppender(p, retention)})
	}
	return w
}

func (l *Log) bufferSize() int { return min(allBuffers/l.Partitions, largestBuffer) }

// Append adds whole lines to a partition.
func (w *Writer) Append(partition int, lines []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	q := w.queues[partition]
	if q.lines = append(q.lines, lines...); len(q.lines) >= w.bufferSize {
		w.flush(q)
	} else if !w.lingering {
		w.lingering = true
		time.AfterFunc(linger+time.Duration(len(w.queues))*lingerPerPartition, func() {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.lingering = false
			w.flushAll()
		})
	}
	return w.err
}

func (w *Writer) flushAll() {
	for _, q := range w.queues {
		w.flush(q)
	}
}

// flush starts to append a queue's lines, once its earlier ones are in.
func (w *Writer) flush(q *queue) {
	if len(q.lines) == 0 {
		return
	}
	w.await(q)
	if w.retention != (Retention{}) && (q.rolled || time.Since(w.expired) > expiryPeriod) {
		w.awaitAndExpire()
	}
	if w.err != nil {
		return
	}
	if cap(q.flushing) > mostStretch*w.bufferSize {
		q.flushing = nil
	}
	lines, flushed := q.lines, make(chan error, 1)
	q.lines, q.flushing, q.flushed = q.flushing[:0], lines, flushed
	w.flushes.Go(func() error {
		flushed <- q.append(lines)
		return nil
	})
}

func (w *Writer) await(q *queue) {
	if q.flushed != nil {
		w.err, q.flushed = cmp.Or(w.err, <-q.flushed), nil
	}
}

func (w *Writer) awaitAndExpire() {
	for _, q := range w.queues {
		w.await(q)
		q.rolled = false
	}
	w.expired = time.Now()
	w.err = cmp.Or(w.err, w.log.Expire(w.retention))
}

// Close writes what is left. If it succeeds, every line is on disk.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flushAll()
	w.awaitAndExpire()
	if w.err != nil {
		return w.err
	}
	for _, q := range w.queues {
		w.flushes.Go(q.sync)
	}
	return w.flushes.Wait()
}
