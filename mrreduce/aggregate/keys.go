package aggregate

import (
	"bytes"
	"encoding/binary"
	"slices"

	"mrtools/internal/key"
	"mrtools/internal/memory"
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

const ones, tops = 0x0101010101010101, 0x8080808080808080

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

// appendReplaced appends text with each byte from changed, a word at a time. It gives up on a text that is
// shorter than a word, or has a byte that, XORed with flip, is below limit.
func appendReplaced(dst, text []byte, from, to, flip, limit byte) (_ []byte, ok bool) {
	if len(text) < 8 {
		return dst, false
	}
	start, last := len(dst), len(text)-8
	dst = slices.Grow(dst, len(text))
	out := dst[start : start+len(text)]
	froms, flips, limits, change := ones*uint64(from), ones*uint64(flip), ones*uint64(limit), uint64(from^to)
	var below uint64
	for at := 0; ; at = min(at+8, last) { // the last word overlaps the one before
		word := memory.Word(text, at)
		below |= (word ^ flips - limits) &^ word
		differing := word ^ froms
		equal := ^(differing&^tops + ^uint64(tops) | differing) & tops >> 7
		if binary.LittleEndian.PutUint64(out[at:at+8], word^equal*change); at == last {
			break
		}
	}
	if below&tops != 0 {
		return dst, false
	}
	return dst[:start+len(text)], true
}

func (k Keys) appendSortableFields(dst, fields []byte) []byte {
	dst, ok := appendReplaced(dst, fields, k.Separator, separatorMark, 0, escapeMark+1)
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
	dst, ok := appendReplaced(appendWindowBytes(dst, window), rest, separatorMark, k.Separator, escapeMark, 1)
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
