package extsort

import (
	"encoding/binary"
	"slices"

	"mrtools/internal/key"
	"mrtools/internal/record"
)

// LineKeys says how lines become records: the line is the value.
type LineKeys struct {
	Parts []key.Part
	Exact bool // see key.NewEncoder
	// Numbered ends each key with its line's place in the input, so that ties stay in order however they travel.
	Numbered bool
}

func (k LineKeys) verbatim() bool { return key.Verbatim(k.Parts) && !k.Numbered }

// Order returns the order that sorts the lines by their keys, and then as tie says.
func (k LineKeys) Order(tie Tie) Order {
	if !k.verbatim() {
		return Order{Tie: tie}
	}
	part := k.Parts[0]
	descending := part.Reverse
	part.Reverse = false
	if part == key.WholeLine && tie != FirstOnly { // equal keys are equal lines
		tie = ByArrival
	}
	return Order{Descending: descending, Tie: tie}
}

// NewFiller returns a function, for one thread, that makes a batch of a block's lines.
// The batch borrows the block's data.
func (k LineKeys) NewFiller() func(*record.Block, *Batch) error {
	encoder, verbatim := key.NewEncoder(k.Parts, k.Exact), k.verbatim()
	var ends []uint32
	return func(block *record.Block, b *Batch) (err error) {
		b.Reset()
		b.data, b.lasting = block.Data, block.Mapped
		table := encoder.Scan(block)
		b.items = slices.Grow(b.items, table.Len())
		if verbatim {
			b.locateKeys(encoder, table)
			return nil
		}
		if b.keys, ends, err = encoder.AppendAll(b.keys, ends[:0]); err != nil {
			return err
		}
		b.pairKeys(table, ends)
		if k.Numbered {
			b.numberKeys(block.Seq)
		}
		return nil
	}
}

func (b *Batch) locateKeys(encoder *key.Encoder, table *record.Table) {
	b.items = b.items[:table.Len()]
	var lineStart uint32
	for row := range b.items {
		start, end := encoder.Locate(row)
		next := table.Starts[table.Rows[row+1]]
		b.items[row].set(b.data, start, end-start, int(lineStart), int(next-1-lineStart))
		lineStart = next
	}
}

// FillLines makes a batch of the lines of a table, whose data it borrows; lasting says that this outlives the sorter.
// keys has one for each line, up to where ends says, and a line whose key is empty is left out. The batch uses
// their memory, which it returns.
func (b *Batch) FillLines(table *record.Table, lasting bool, keys []byte, ends []uint32) []byte {
	b.Reset()
	b.data = table.Data
	b.lasting = lasting
	b.keys = keys
	b.items = slices.Grow(b.items, len(ends))
	b.pairKeys(table, ends)
	return b.keys
}

// pairKeys makes an item of each row that has a key.
func (b *Batch) pairKeys(table *record.Table, ends []uint32) {
	keys, items, n := reserve(b.keys, 0), b.items[:len(ends)], 0
	var keyStart, lineStart uint32
	for row, keyEnd := range ends {
		next := table.Starts[table.Rows[row+1]]
		if keyEnd > keyStart {
			it := &items[n]
			it.key = keyStart
			it.keyLen = keyEnd - keyStart
			it.value = lineStart
			it.valueLen = next - 1 - lineStart
			it.prefix = prefixOf(keys[:keyEnd], int(keyStart))
			n++
		}
		keyStart, lineStart = keyEnd, next
	}
	b.keys, b.items = keys, items[:n]
}

// numberKeys moves the keys apart, from the last one down, and ends each with its place.
func (b *Batch) numberKeys(seq int64) {
	const size = 12
	b.keys = reserve(b.keys, size*b.Len())[:len(b.keys)+size*b.Len()]
	for i := b.Len() - 1; i >= 0; i-- {
		it, at := &b.items[i], int(b.items[i].key)+size*i
		end := at + copy(b.keys[at:], b.keys[it.key:][:it.keyLen])
		binary.BigEndian.PutUint64(b.keys[end:], uint64(seq))
		binary.BigEndian.PutUint32(b.keys[end+8:], uint32(i))
		it.set(b.keys, at, end+size-at, int(it.value), int(it.valueLen))
	}
}

// Exchange gives the batch a buffer to own, and returns the one that it owned before. A Source that
// reads into its own buffers uses it to make them last as long as the batch.
func (b *Batch) Exchange(buffer []byte) []byte {
	b.own, buffer = buffer, b.own
	return buffer
}

// Row returns which line of its block a record of a filled batch is.
func (b *Batch) Row(i int, terminator byte) (row int) {
	for _, c := range b.data[:b.items[i].value] {
		if c == terminator {
			row++
		}
	}
	return row
}
