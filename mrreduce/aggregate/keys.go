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
	Sessions  bool // the windows are sessions, or the buckets that those are made of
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
func (k Keys) Cut(whole []byte) (window, fields []byte) {
	if k.Windowed {
		return whole[:WindowSize], whole[WindowSize:]
	}
	return nil, whole
}

// Compare returns the order of two keys.
func (k Keys) Compare(a, b []byte) int {
	aWindow, a := k.Cut(a)
	bWindow, b := k.Cut(b)
	if order := bytes.Compare(aWindow, bWindow); order != 0 {
		return order
	}
	return key.CompareJoined(a, b, k.Separator)
}

// A sortable key ends in endMark, and has separatorMark between its fields. So keys may differ in their number
// of fields, and none is a prefix of another. A byte that is one of the marks becomes escapeMark and that byte + 1.
const (
	endMark = iota
	separatorMark
	escapeMark
)

// appendSortable appends a key so that its bytes compare as Compare does.
func (k Keys) appendSortable(dst, whole []byte) []byte {
	window, fields := k.Cut(whole)
	return k.appendSortableFields(appendWindowBytes(dst, window), fields)
}

// appendWindowBytes is append for what Cut returns, with no call.
func appendWindowBytes(dst, window []byte) []byte {
	if len(window) == 0 {
		return dst
	}
	return binary.LittleEndian.AppendUint64(dst, binary.LittleEndian.Uint64(window))
}

func (k Keys) appendSortableFields(dst, fields []byte) []byte {
	dst, ok := newReplacement(k.Separator, separatorMark, 0, escapeMark+1).append(dst, fields)
	if ok {
		return append(dst, endMark)
	}
	for _, c := range fields {
		if c == k.Separator {
			c = separatorMark
		} else if c <= escapeMark {
			dst, c = append(dst, escapeMark), c+1
		}
		dst = append(dst, c)
	}
	return append(dst, endMark)
}

// appendPlain undoes appendSortable.
func (k Keys) appendPlain(dst, sortable []byte) []byte {
	window, rest := k.Cut(sortable[:len(sortable)-1])
	dst, ok := newReplacement(separatorMark, k.Separator, escapeMark, 1).append(appendWindowBytes(dst, window), rest)
	if ok {
		return dst
	}
	for i := 0; i < len(rest); i++ {
		c := rest[i]
		switch c {
		case separatorMark:
			c = k.Separator
		case escapeMark:
			i++
			c = rest[i] - 1
		}
		dst = append(dst, c)
	}
	return dst
}
