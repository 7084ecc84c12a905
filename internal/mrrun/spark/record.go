// Package spark runs a job's tasks through spark-submit. Spark schedules, shuffles and recovers;
// the tasks are the same code as anywhere, and what passes between them is opaque to it.
package spark

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"
	"slices"
	"time"

	"mrtools/internal/mrrun/job"
)

// head starts each record. Spark sends a map's record to the reducer of Part, in the order of Rank
// and then of writing.
type head struct {
	Part int32
	Rank int64
	Size uint32
}

// The parts that driver.py acts on.
const (
	failure = -2
	end     = -3
)

// A record's first byte says what follows it.
const (
	tagSettings = 'c'
	tagTask     = 't' // job.Attempt
	tagShape    = 's' // a Report with only what reducers need
	tagReport   = 'r'
	tagMessage  = 'x' // why Spark failed
	tagOutput   = 'o'
	tagMap      = '0' // and the next for lines of the second input
)

// maxData keeps records small, because pyspark holds thousands at a time.
const maxData = 32 << 10

// Report is how an attempt ended.
type Report struct {
	Kind          job.Kind
	Number, Count int
	Sent          bool   // its output comes before the report
	Object        string // or else, the name of that in an object store
	Began, Ended  time.Time
	Host          string
	Result        job.Result
	Stderr        []byte
	// Balance is the checksums of what a map gave each part, added up; for a reducer, minus those of what each map gave it.
	// Spark runs a map again when its output is lost. Over a job the balances add up to 0 only if all reducers saw the same run.
	Balance uint64
}

type writer struct{ *bufio.Writer } // it keeps the first error

func (w writer) record(part int, rank int64, tag byte, data []byte) error {
	_ = binary.Write(w, binary.BigEndian, head{int32(part), rank, uint32(1 + len(data))})
	_ = w.WriteByte(tag)
	_, err := w.Write(data)
	return err
}

func (w writer) data(part int, rank int64, tag byte, data []byte) (err error) {
	for chunk := range slices.Chunk(data, maxData) {
		err = w.record(part, rank, tag, chunk)
	}
	return err
}

func (w writer) end() error {
	_ = binary.Write(w, binary.BigEndian, head{Part: end})
	return w.Flush()
}

// reader has one record at hand. After the last, tag is 0.
type reader struct {
	in   *bufio.Reader
	tag  byte
	rank int64
	data []byte
}

var errCut = errors.New("the data from Spark ended early")

func (r *reader) next() error {
	var h head
	if binary.Read(r.in, binary.BigEndian, &h) != nil {
		return errCut
	}
	r.tag = 0
	if h.Part == end {
		return nil
	}
	r.rank = h.Rank
	r.tag, _ = r.in.ReadByte()
	// The buffer grows only as data arrives, so a damaged size cannot claim gigabytes.
	data := bytes.NewBuffer(r.data[:0])
	if _, err := io.CopyN(data, r.in, int64(max(h.Size, 1)-1)); err != nil || r.tag == 0 {
		return errCut
	}
	r.data = data.Bytes()
	return nil
}

// copy writes the data of all the records at hand that have a tag.
func (r *reader) copy(w io.Writer, tag byte) error {
	for r.tag == tag {
		if _, err := w.Write(r.data); err != nil {
			return err
		}
		if err := r.next(); err != nil {
			return err
		}
	}
	return nil
}

func encode[T any](value T) []byte {
	var data bytes.Buffer
	_ = gob.NewEncoder(&data).Encode(value) // these types can all be encoded
	return data.Bytes()
}

func decode[T any](data []byte) (value T, err error) {
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&value)
	return value, err
}
