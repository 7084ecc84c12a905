package parquet

import (
	"sync"

	"mrtools/internal/delegate"
)

// Opener opens objects, and fetches their footers ahead of their turns, since each takes a round trip.
// It is not safe for concurrent use.
type Opener struct {
	started map[delegate.Object]func() (*File, error)
}

// Expect starts on an object that will soon be opened.
func (o *Opener) Expect(object delegate.Object) {
	if o.started == nil {
		o.started = map[delegate.Object]func() (*File, error){}
	}
	if o.started[object] == nil {
		open := sync.OnceValues(func() (*File, error) { return Open(object, object.Size, true) })
		o.started[object] = open
		go open() //nolint:errcheck // it keeps its error
	}
}

// Open waits for an object's footer.
func (o *Opener) Open(object delegate.Object) (*File, error) {
	o.Expect(object)
	defer delete(o.started, object)
	return o.started[object]()
}
