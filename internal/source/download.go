package source

import (
	"errors"
	"io"
	"io/fs"
	"sync"

	"mrtools/internal/delegate"
	"mrtools/internal/memory"
)

// download is the content of an open object. It starts at the first Read, since Parquet is read by ranges.
type download struct {
	mu      sync.Mutex
	content io.ReadCloser
	closed  bool
}

func (f *File) readObject(p []byte) (int, error) {
	content, err := f.startDownload()
	if err != nil {
		return 0, &fs.PathError{Op: "read", Path: f.Name, Err: err}
	}
	n, err := content.Read(p)
	if f.Part != nil {
		f.summing.Lock()
		_, _ = f.read.Write(p[:n])
		f.summing.Unlock()
	}
	if errors.Is(err, io.EOF) {
		f.queue.startAfter(f.place)
	}
	return n, err
}

func (f *File) startDownload() (_ io.Reader, err error) {
	d := &f.download
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return nil, fs.ErrClosed
	}
	if d.content == nil {
		if d.content = f.queue.take(f.place); d.content == nil {
			d.content, err = f.Object.Open(0, f.Object.Size)
		}
	}
	return d.content, err
}

func (d *download) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	if d.content != nil {
		_ = d.content.Close()
	}
}

// queue starts downloads before their turn, since a small object takes far longer to ask for than to read.
// It does so only once an object has been read to its end. A nil queue starts none.
type queue struct {
	mu      sync.Mutex
	objects []delegate.Object
	started map[int]io.ReadCloser
	next    int // the first place that has been neither started nor taken
}

func enqueue(inputs []Input) {
	q := &queue{started: map[int]io.ReadCloser{}}
	for i := range inputs {
		if in := &inputs[i]; in.Object != nil {
			in.queue = q
			in.place = len(q.objects)
			q.objects = append(q.objects, *in.Object)
		}
	}
}

// take returns the object's download, if that has been started.
func (q *queue) take(place int) io.ReadCloser {
	if q == nil {
		return nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if place == 0 || place >= q.next { // a second pass starts anew
		q.next = place + 1
	}
	content := q.started[place]
	delete(q.started, place)
	return content
}

func (q *queue) startAfter(place int) {
	const mostObjects, mostBytes = 16, 16 * memory.MiB
	if q == nil {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for i, size := place+1, int64(0); i < len(q.objects) && len(q.started) < mostObjects && size < mostBytes && i <= place+mostObjects; i++ {
		size += q.objects[i].Size
		if i < q.next || q.started[i] != nil {
			continue
		}
		content, err := q.objects[i].Open(0, q.objects[i].Size)
		if err != nil {
			return // it is met again in its turn
		}
		q.started[i], q.next = content, i+1
	}
}

// Requeued returns some of the inputs of Resolve, so that no download is started for the others.
func Requeued(inputs []Input) []Input {
	enqueue(inputs)
	return inputs
}
