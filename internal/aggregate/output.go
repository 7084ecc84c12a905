package aggregate

import "mrtools/internal/memory"

// Writer turns merged states into bytes. The key and the state stay valid until End.
type Writer interface {
	Begin(key []byte, state State)
	Item(*Item) // in order of list and value, once each
	End()
}

// Output is where merged states go. Writers encode them side by side, and Write gets the bytes in order.
type Output struct {
	NewWriter func(out *[]byte) Writer
	Write     func([]byte) error
	AtEnd     func() error // may be nil
	OnlyRows  bool         // no writer needs more of a state than its row shows
	OnlyBest  int64        // if not 0, only so many rows with the greatest first aggregates are wanted
	OnlyCells bool         // a row is its key, and then what Plan.AppendCells gives
}

// Finish is called after the last state.
func (o Output) Finish() error {
	if o.AtEnd == nil {
		return nil
	}
	return o.AtEnd()
}

// PassOn writes the bytes that a writer has gathered, if there are at least so many.
func (o Output) PassOn(gathered *[]byte, least int) error {
	written := *gathered
	if len(written) < max(least, 1) {
		return nil
	}
	*gathered = written[:0]
	return o.Write(written)
}

// StageSize is how many bytes are gathered before they are handed on.
const StageSize = 64 * memory.KiB

// LinePad at both ends keeps other objects out of the cache lines of a struct. Without it, one thread's
// writes can slow the others' reads severalfold.
type LinePad [64]byte
