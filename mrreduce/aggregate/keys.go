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

const ones, tops = 0x0101010101010101, 0x8080808080808080

// hasByteBelow reports whether any byte of a word is below limit, which is at most 128.
func hasByteBelow(word uint64, limit byte) bool { return (word-ones*uint64(limit))&^word&tops != 0 }

// replaceBytes changes each byte of a word that is from.
func replaceBytes(word uint64, from, to byte) uint64 {
	differing := word ^ ones*uint64(from)
	equal := ^(differing&^tops + ^uint64(tops) | differing) & tops >> 7
	return word ^ equal*uint64(from^to)
}

// appendSortable appends a key so that its bytes compare as Compare does.
func (k Keys) appendSortable(dst, whole []byte) []byte {
	window, fields := k.Cut(whole)
	return k.appendSortableFields(append(dst, window...), fields)
}

func (k Keys) appendSortableFields(dst, fields []byte) []byte {
	for ; len(fields) >= 8; fields = fields[8:] {
		word := binary.LittleEndian.Uint64(fields)
		if hasByteBelow(word, escapeMark+1) {
			break
		}
		dst = binary.LittleEndian.AppendUint64(dst, replaceBytes(word, k.Separator, separatorMark))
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
	dst = append(dst, window...)
	for ; len(rest) >= 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		if hasByteBelow(word^ones*escapeMark, 1) {
			break
		}
		dst = binary.LittleEndian.AppendUint64(dst, replaceBytes(word, separatorMark, k.Separator))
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
