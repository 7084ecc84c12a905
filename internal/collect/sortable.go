package collect

import (
	"encoding/binary"

	"mrtools/internal/aggregate"
)

// A sortable key ends in endMark, and has separatorMark between its fields. So keys may differ in their number
// of fields, and none is a prefix of another. A byte that is one of the marks becomes escapeMark and that byte + 1.
const (
	endMark = iota
	separatorMark
	escapeMark
)

// appendSortable appends a key so that its bytes compare as Compare does.
func appendSortable(k *aggregate.Keys, dst, whole []byte) []byte {
	window, fields := k.Cut(whole)
	return appendSortableFields(k, appendWindowBytes(dst, window), fields)
}

// appendWindowBytes is append for what Cut returns, with no call.
func appendWindowBytes(dst, window []byte) []byte {
	if len(window) == 0 {
		return dst
	}
	return binary.LittleEndian.AppendUint64(dst, binary.LittleEndian.Uint64(window))
}

// appendSortableFields puts what a KeyOrder makes of the fields before them, and its length after them.
func appendSortableFields(k *aggregate.Keys, dst, fields []byte) []byte {
	if k.Order == nil {
		return appendMarked(k, dst, fields)
	}
	start := len(dst)
	dst = k.Order.Append(dst, fields, k.Separator)
	length := uint32(len(dst) - start)
	return binary.BigEndian.AppendUint32(appendMarked(k, dst, fields), length)
}

func appendMarked(k *aggregate.Keys, dst, fields []byte) []byte {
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
func appendPlain(k *aggregate.Keys, dst, sortable []byte) []byte {
	window, rest := k.Cut(sortable)
	if k.Order != nil {
		end := len(rest) - 4
		rest = rest[binary.BigEndian.Uint32(rest[end:]):end]
	}
	rest = rest[:len(rest)-1]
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
