package filter

import (
	"context"
	"sync"
)

// turns lets the blocks of a stream be decoded side by side, and written in order.
type turns struct {
	queue chan func() error
	ended context.Context // no more turns will be taken
}

// takeTurns runs split in the background, and what that adds here, in order. After a failure, split may still be reading.
func takeTurns(threads int, split func(*turns) error) error {
	ended, end := context.WithCancel(context.Background())
	defer end()
	t := &turns{queue: make(chan func() error, threads), ended: ended}
	var splitErr error
	go func() {
		defer close(t.queue)
		splitErr = split(t)
	}()
	for turn := range t.queue {
		if err := turn(); err != nil {
			return err
		}
	}
	return splitErr
}

// add waits until there is room for a turn.
func (t *turns) add(turn func() error) error {
	select {
	case t.queue <- turn:
		return nil
	case <-t.ended.Done():
		return t.ended.Err()
	}
}

// addDecoded starts to decode a block at once, and has the result used in its turn.
func (t *turns) addDecoded(decode func() ([]byte, error), use func(content []byte, err error) error) error {
	result := sync.OnceValues(decode)
	if err := t.add(func() error { return use(result()) }); err != nil {
		return err
	}
	if cap(t.queue) > 1 {
		go result() //nolint:errcheck // use gets it
	}
	return nil
}
