package mrwindow

import (
	"encoding/binary"

	"mrtools/internal/decimal"
	"mrtools/internal/memory"
	"mrtools/internal/window"
	"mrtools/mrwindow/deque"
)

// These encodings are read only by the process that wrote them.

var textCodec = deque.Codec[string]{
	Size:   func(text *string) int { return 16 + len(*text) },
	Append: func(dst []byte, text *string) []byte { return appendString(dst, *text) },
	Cut:    cutString,
}

func appendString(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func cutString(data []byte, text *string) (rest []byte) {
	length, used := binary.Uvarint(data)
	*text = string(data[used:][:length])
	return data[used:][length:]
}

var entryCodec = deque.Codec[entry]{
	Size: func(e *entry) int {
		if _, _, isSmall := e.value.Small(); !isSmall {
			return 64 + decimal.MaxDigits
		}
		return 64 + len(e.written)
	},
	Append: func(dst []byte, e *entry) []byte {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(e.at.Seconds))
		dst = binary.LittleEndian.AppendUint32(dst, uint32(e.at.Nanos))
		return appendString(e.value.AppendBinary(dst), e.written)
	},
	Cut: func(data []byte, e *entry) []byte {
		e.at = window.Time{Seconds: int64(binary.LittleEndian.Uint64(data)), Nanos: int32(binary.LittleEndian.Uint32(data[8:]))}
		e.value, data, _ = decimal.CutBinary(data[12:])
		return cutString(data, &e.written)
	},
}

// chunkCodec is for chunks of so many columns. Their fields are found anew by the next stage.
func chunkCodec(columns int) deque.Codec[*chunk] {
	return deque.Codec[*chunk]{
		Size: func(c **chunk) int { return (*c).size() },
		Append: func(dst []byte, c **chunk) []byte {
			defer (*c).recycle()
			return (*c).append(dst)
		},
		Cut: func(data []byte, c **chunk) []byte {
			*c = newChunk(columns)
			return (*c).cut(data)
		},
	}
}

func (c *chunk) size() int {
	const perRow, perValue = 40, 32
	size := len(c.block.Data) + 4*len(c.table.Starts) + (perRow+perValue*len(c.columns))*len(c.marks)
	for i := range c.columns {
		size += len(c.columns[i].Texts.Data)
	}
	return size
}

func (c *chunk) append(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(c.longest))
	dst = appendSlice(appendSlice(appendSlice(dst, c.block.Data), c.rows), c.marks)
	dst = appendSlice(appendSlice(dst, c.places), c.times)
	for i := range c.columns {
		column := &c.columns[i]
		dst = appendSlice(appendSlice(appendSlice(dst, column.Texts.Data), column.Texts.Spans), column.Empty)
		for _, row := range c.rows[:min(len(c.rows), len(column.Empty))] {
			dst = column.Numbers[row].AppendBinary(dst)
		}
	}
	return dst
}

func (c *chunk) cut(data []byte) (rest []byte) {
	c.longest = int(binary.LittleEndian.Uint64(data))
	data = cutSlice(cutSlice(cutSlice(data[8:], &c.block.Data), &c.rows), &c.marks)
	data = cutSlice(cutSlice(data, &c.places), &c.times)
	for i := range c.columns {
		column := &c.columns[i]
		data = cutSlice(cutSlice(cutSlice(data, &column.Texts.Data), &column.Texts.Spans), &column.Empty)
		column.Numbers = resize(column.Numbers, len(column.Empty))
		for _, row := range c.rows[:min(len(c.rows), len(column.Empty))] {
			column.Numbers[row], data, _ = decimal.CutBinary(data)
		}
	}
	return data
}

// appendSlice takes values that hold no pointers.
func appendSlice[T any](dst []byte, values []T) []byte {
	return append(binary.LittleEndian.AppendUint64(dst, uint64(len(values))), memory.Bytes(values)...)
}

func cutSlice[T any](data []byte, values *[]T) (rest []byte) {
	*values = resize(*values, int(binary.LittleEndian.Uint64(data)))
	return data[8+copy(memory.Bytes(*values), data[8:]):]
}
