package lsm

import (
	"encoding/binary"
	"hash/crc32"
	"math"

	"mrtools/internal/store"
)

// A run is a B-tree that is written from the leaves up. Each block is a series of records:
//
//	uvarint  how many bytes the key shares with the one before it in the block
//	uvarint  how many more it has, and those
//	varint   the stamp, less the one before it in the block
//	uvarint  the length of the piece, and the piece
//
// In the index, a record has the last key of a block, and as its piece that block's offset, length and
// CRC-32C, in 8, 4 and 4 little-endian bytes. So the root's checksum covers the whole run.
// Users store this format: it must never change.

// block says where a block is, and what it must hold.
type block struct {
	Offset int64  `json:"offset"`
	Length uint32 `json:"length"`
	Sum    uint32 `json:"sum"`
}

const (
	blockSize    = 4 << 10 // a lookup reads, checks and scans a whole block on each level
	blockRefSize = 16
	writeSize    = 256 << 10
)

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// Writer writes a run.
type Writer struct {
	files   Files
	run     Run
	levels  []*builder // from the leaves up
	pending []byte     // the end of the run, which is not yet in its file
	flusher store.Flusher
}

// builder is the unfinished block of a level.
type builder struct {
	data, key []byte
	stamp     int64
	records   int
}

// write returns the run that fill makes, or nil if that is empty.
func (t *Tree) write(fill func(*Writer) error) (*Run, error) {
	w := &Writer{files: t.files, run: Run{Newest: math.MinInt64, Expired: math.MinInt64}}
	err := fill(w)
	if err == nil && len(w.levels) > 0 {
		if err = w.finish(); err == nil {
			return new(w.run), nil
		}
	}
	w.run.close()
	return nil, err
}

// Add writes a piece of a key's value. Keys must come in order, and a key's pieces have one stamp.
func (w *Writer) Add(key []byte, stamp int64, piece []byte) error {
	w.run.Newest = max(w.run.Newest, stamp)
	w.add(0, key, stamp, piece)
	if len(w.pending) < writeSize {
		return nil
	}
	return w.flush()
}

func (w *Writer) add(level int, key []byte, stamp int64, piece []byte) {
	if level == len(w.levels) {
		w.levels = append(w.levels, new(builder))
	}
	b := w.levels[level]
	if len(b.data) >= blockSize && b.records > 1 { // however long the keys, each level must be smaller than the last
		w.endBlock(level)
	}
	shared := 0
	for most := min(len(key), len(b.key)); shared < most && key[shared] == b.key[shared]; {
		shared++
	}
	data := binary.AppendUvarint(binary.AppendUvarint(b.data, uint64(shared)), uint64(len(key)-shared))
	data = binary.AppendVarint(append(data, key[shared:]...), stamp-b.stamp)
	b.data = append(binary.AppendUvarint(data, uint64(len(piece))), piece...)
	b.key = append(b.key[:shared], key[shared:]...)
	b.stamp = stamp
	b.records++
}

func (w *Writer) place(data []byte) block {
	placed := block{Offset: w.run.Size, Length: uint32(len(data)), Sum: checksum(data)}
	w.pending, w.run.Size = append(w.pending, data...), w.run.Size+int64(len(data))
	return placed
}

func (w *Writer) endBlock(level int) {
	b := w.levels[level]
	placed := w.place(b.data)
	var ref [blockRefSize]byte
	binary.LittleEndian.PutUint64(ref[:], uint64(placed.Offset))
	binary.LittleEndian.PutUint32(ref[8:], placed.Length)
	binary.LittleEndian.PutUint32(ref[12:], placed.Sum)
	w.add(level+1, b.key, 0, ref[:])
	*b = builder{data: b.data[:0], key: b.key[:0]}
}

func (w *Writer) finish() error {
	for ; w.run.Height < len(w.levels)-1; w.run.Height++ {
		w.endBlock(w.run.Height)
	}
	w.run.Root = w.place(w.levels[w.run.Height].data)
	if w.run.Size > inlineSize {
		return w.flush()
	}
	w.run.Data = w.pending
	return nil
}

func (w *Writer) flush() (err error) {
	run := &w.run
	if run.file == nil {
		if run.File, run.file, err = w.files.Create(); err != nil {
			return w.files.Error(run.File, err)
		}
		run.isNew = true
	}
	n, err := run.file.Write(w.pending)
	if err != nil {
		return w.files.Error(run.File, err)
	}
	w.flusher.Wrote(run.file, n)
	w.pending = w.pending[:0]
	return nil
}
