package extsort

import (
	"slices"

	"mrtools/internal/key"
	"mrtools/internal/record"
)

// LineKeys says how lines become records: the line is the value.
type LineKeys struct {
	Parts []key.Part
	Exact bool // see key.NewEncoder
}

// Order returns the order that sorts the lines by their keys, and then as tie says.
func (k LineKeys) Order(tie Tie) Order {
	if !key.Verbatim(k.Parts) {
		return Order{Tie: tie}
	}
	part := k.Parts[0]
	descending := part.Reverse
	if part.Reverse = false; part == key.WholeLine && tie != FirstOnly { // equal keys are equal lines
		tie = ByArrival
	}
	return Order{Descending: descending, Tie: tie}
}

// NewFiller returns a function, for one thread, that makes a batch of a block's lines.
// The batch borrows the block's data.
func (k LineKeys) NewFiller() func(*record.Block, *Batch) error {
	encoder, verbatim := key.NewEncoder(k.Parts, k.Exact), key.Verbatim(k.Parts)
	return func(block *record.Block, b *Batch) error {
		b.Reset()
		b.data, b.lasting = block.Data, block.Mapped
		table := encoder.Scan(block)
		b.items = slices.Grow(b.items, table.Len())
		if verbatim {
			b.locateKeys(encoder, table)
			return nil
		}
		return b.encodeKeys(encoder, table)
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

func (b *Batch) encodeKeys(encoder *key.Encoder, table *record.Table) error {
	keys, items := b.keys, b.items
	for row := range table.Len() {
		encoded, ok, err := encoder.Append(keys, row)
		if err != nil {
			return err
		}
		if ok {
			start, next := table.Starts[table.Rows[row]], table.Starts[table.Rows[row+1]]
			items = items[:len(items)+1]
			items[len(items)-1].place(len(keys), len(encoded)-len(keys), int(start), int(next-1-start))
			keys = encoded
		}
	}
	b.keys, b.items = reserve(keys, 0), items
	// Reading a key straight after writing it would wait for the stores.
	for i := range items {
		it := &items[i]
		it.prefix = prefixOf(b.keys[it.key:it.key+it.keyLen], 0)
	}
	return nil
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
