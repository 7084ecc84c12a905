package aggregate

import (
	"bytes"
	"encoding/binary"

	"mrtools/internal/key"
)

// Keys describes the keys of a plan. A key is the start of its window, if there are windows, and then
// its fields, joined by the separator.
type Keys struct {
	Separator byte
	Keyed     bool // there are fields
	Windowed  bool
	Sessions  bool      // the windows are sessions, or the buckets that those are made of
	Order     *KeyOrder // nil for that of the bytes
}

// WindowSize is the length of a window's start in a key.
const WindowSize = 8

// AppendWindow appends the start of a window so that its bytes sort as times do.
func AppendWindow(dst []byte, start int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(start)^1<<63)
}

// Window returns the start of a windowed key's window.
func Window(windowed []byte) int64 { return int64(binary.BigEndian.Uint64(windowed) ^ 1<<63) }

// Cut splits a key. The window is empty if there are none.
func (k *Keys) Cut(whole []byte) (window, fields []byte) {
	if k.Windowed {
		return whole[:WindowSize], whole[WindowSize:]
	}
	return nil, whole
}

// Compare returns the order of two keys.
func (k *Keys) Compare(a, b []byte) int {
	aWindow, a := k.Cut(a)
	bWindow, b := k.Cut(b)
	if order := bytes.Compare(aWindow, bWindow); order != 0 {
		return order
	}
	return k.CompareFields(a, b)
}

// CompareFields is Compare for keys without their windows.
func (k *Keys) CompareFields(a, b []byte) int {
	if k.Order != nil {
		if order := bytes.Compare(k.Order.Append(nil, a, k.Separator), k.Order.Append(nil, b, k.Separator)); order != 0 {
			return order
		}
	}
	return key.CompareJoined(a, b, k.Separator)
}

// CounterSize is the length of a counter in a key.
const CounterSize = 4

// AppendCounter appends a number below 2^28, in bytes that sort as it does and are no separator.
func AppendCounter(dst []byte, n int) []byte {
	return append(dst, byte(n>>21)|0x80, byte(n>>14)|0x80, byte(n>>7)|0x80, byte(n)|0x80)
}

// Counter returns the number that a key starts with.
func Counter(whole []byte) (n int) {
	for _, c := range whole[:CounterSize] {
		n = n<<7 | int(c&0x7f)
	}
	return n
}
