package mrjoin

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync/atomic"

	"mrtools/internal/extsort"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/progress"
	"mrtools/internal/record"
)

// Reading a plain file again costs less than taking its rows through the parts and the runs. So only the keys of such
// a LEFT are joined, and each line that results gets its other fields from a second reading.

// reopenLeft returns a second reader of LEFT if that may pay, or else nil. It is opened at the start, so that it reads
// what the first one does even if the file is replaced or grows.
func (j *join) reopenLeft() *side {
	options := j.left.options
	if options.Reads().NamesFields || len(j.left.others) == 0 || j.right.size >= 0 && j.right.size < j.Resources.Budget/64 {
		return nil
	}
	if options.Skips != nil { // they are counted the first time
		options.Skips = new(record.Skips)
	}
	return j.left.reopen(options, j.LeftKey, 0)
}

// answers is the merged runs, in pieces. An answer is an ordinal in 8 bytes, a length in 4, and a line without its LF.
type answers struct {
	pieces chan []byte   // each is lent until a send on taken
	taken  chan struct{} // closed if no more are wanted
	err    error         // of the merge, once pieces is closed

	piece   []byte
	holding bool
}

const answerHeader = 12

func startAnswers(merge func(extsort.Sink) error) *answers {
	a := &answers{pieces: make(chan []byte), taken: make(chan struct{})}
	go func() {
		defer close(a.pieces)
		a.err = merge(extsort.Sink{Encode: encodeAnswers, Write: func(piece []byte, _ extsort.Records) error {
			a.pieces <- piece
			if _, wanted := <-a.taken; !wanted {
				return io.ErrClosedPipe
			}
			return nil
		}})
	}()
	return a
}

func encodeAnswers(dst []byte, records extsort.Records) []byte {
	for ordinal, lines := range records.All() {
		number := ordinalValue(ordinal)
		for more := true; more; {
			var line []byte
			line, lines, more = bytes.Cut(lines, []byte{'\n'})
			dst = append(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(dst, number), uint32(len(line))), line...)
		}
	}
	return slices.Grow(dst, memory.Padding)
}

// next returns the next answer if its ordinal is below end.
func (a *answers) next(end uint64) (ordinal uint64, line []byte, ok bool) {
	for len(a.piece) == 0 {
		if a.holding {
			a.taken <- struct{}{}
		}
		if a.piece, a.holding = <-a.pieces; !a.holding {
			return 0, nil, false
		}
	}
	if ordinal = binary.LittleEndian.Uint64(a.piece); ordinal >= end {
		return 0, nil, false
	}
	line = a.piece[answerHeader:][:binary.LittleEndian.Uint32(a.piece[8:])]
	a.piece = a.piece[answerHeader+len(line):]
	return ordinal, line, true
}

// stop waits for the merge to end.
func (a *answers) stop() {
	close(a.taken)
	for range a.pieces { //nolint:revive // it only drains
	}
}

func (j *join) leftChanged() error {
	return &fs.PathError{Op: "read", Path: j.left.first.Name, Err: errors.New("the file changed while it was being read")}
}

// reread writes the join, from LEFT and the answers for its keys.
func (j *join) reread(merge func(extsort.Sink) error, out io.Writer) error {
	progress.Expect(j.leftAgain.size)
	a := startAnswers(merge)
	defer a.stop()
	var lines []byte
	flush := func(limit int) (err error) {
		if len(lines) > limit {
			_, err = out.Write(lines)
			lines = lines[:0]
		}
		return err
	}
	var end uint64 // of the ordinals so far
	err := pipeline.Run(j.leftAgain, j.Resources.Threads, func() pipeline.Work[rows] { return j.leftAgain.newParser().parse },
		func(_ *record.Block, r *rows) error {
			first := end
			for end += uint64(len(r.list)); ; {
				ordinal, line, ok := a.next(end)
				if !ok {
					return nil
				}
				left := &r.list[ordinal-first]
				if !j.filters {
					if len(line) < int(left.keyLen) || !sameKey(left, &row{text: line, keyLen: left.keyLen}) {
						return j.leftChanged()
					}
					line = line[left.keyLen:]
				}
				lines = j.appendPair(lines, left, line)
				if err := flush(record.BlockSize); err != nil {
					return err
				}
			}
		})
	for err == nil { // the rows of RIGHT that matched nothing
		ordinal, line, ok := a.next(2 * firstRightOrdinal)
		if !ok {
			return cmp.Or(a.err, flush(0))
		} else if ordinal < firstRightOrdinal {
			return j.leftChanged()
		}
		lines = append(append(lines, line...), '\n')
		err = flush(record.BlockSize)
	}
	return err
}

// marks has a bit for each row of LEFT that has a match. For a semi or anti join, it can stand in for the answers.
type marks []atomic.Uint64

func (m marks) set(ordinal uint64) { m[ordinal/64].Or(1 << (ordinal % 64)) }

func (m marks) has(ordinal uint64) bool { return m[ordinal/64].Load()>>(ordinal%64)&1 != 0 }

// rereadMarked writes a semi or anti join of count rows.
func (j *join) rereadMarked(matched marks, count uint64, out io.Writer) error {
	progress.Expect(j.leftAgain.size)
	var lines []byte
	var next uint64
	err := pipeline.Run(j.leftAgain, j.Resources.Threads, func() pipeline.Work[rows] { return j.leftAgain.newParser().parseLines },
		func(_ *record.Block, r *rows) error {
			if next+uint64(len(r.list)) > count {
				return j.leftChanged()
			}
			lines = lines[:0]
			for i := range r.list {
				lines = j.appendAlone(lines, &r.list[i], matched.has(next))
				next++
			}
			_, err := out.Write(lines)
			return err
		})
	if err == nil && next != count {
		return j.leftChanged()
	}
	return err
}
