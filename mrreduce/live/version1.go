package live

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"

	"mrtools/internal/aggregate"
	"mrtools/internal/extsort"
	"mrtools/internal/sealed"
	"mrtools/internal/store"
	"mrtools/mrreduce/live/lsm"
	"mrtools/mrreduce/panes"
)

// Version 1 of a state is version1Magic and two of extsort's checksummed runs: each key with its state,
// and then one record whose value is a version1Info. Without windows, a state follows its stamp, a varint.
const version1Magic = stateKind + "1\n"

type version1Info struct {
	Options []byte `json:"options"`
	Header  []byte `json:"header"`
	Marks   *struct {
		Newest  int64           `json:"newest"`
		Closed  int64           `json:"closed"`
		Flushed map[int64]int64 `json:"flushed"` // later windows that are closed, from start to end
		NextEnd int64           `json:"next_end"`
	} `json:"marks"`
}

// readVersion1 checks all that follows the magic, and returns the state without its keys.
func readVersion1(path string, content *bufio.Reader) (*state, error) {
	var info version1Info
	err := extsort.NewRunReader(content).EachBatch(func(*extsort.Batch) error { return nil })
	if err == nil {
		err = extsort.NewRunReader(content).Each(func(_, text []byte) error { return json.Unmarshal(text, &info) })
	}
	if _, beyond := content.ReadByte(); errors.Is(err, extsort.ErrDamagedRun) || err == nil && (info.Marks == nil || beyond == nil) {
		return nil, errDamaged
	} else if err != nil {
		return nil, err
	}
	old := info.Marks
	m := &marks{Newest: old.Newest, Closed: old.Closed, Forgotten: old.Closed, NextEnd: old.NextEnd}
	for _, end := range old.Flushed {
		m.Discarded = append(m.Discarded, span{end, end})
	}
	m.Discarded = m.Discarded.union(nil)
	m.Printed = m.Discarded.union(spans{{aggregate.NoTime, old.Closed}}) // any closed window may have had a row
	return &state{Identity: Identity{All: sealed.Text(info.Options)}, Header: info.Header, progress: progress{Marks: m}, version1: path}, nil
}

// importVersion1 puts the keys of a state that has been checked into an empty tree.
func importVersion1(path string, j *Job, tree *lsm.Tree) error {
	merger := newKeyMerger(j)
	defer merger.close()
	var buckets *panes.Buckets
	if j.Plan.Windowed {
		buckets = panes.NewBuckets(j.Plan, j.Window)
	}
	return store.ReadFile(path, func(file io.Reader) error {
		if _, err := io.CopyN(io.Discard, file, int64(len(version1Magic))); err != nil {
			return err
		}
		return tree.Update(func(w *lsm.Writer) error {
			k := newKeeper(w)
			return extsort.NewRunReader(file).Each(func(key, value []byte) error {
				used := 0
				k.key = key
				if buckets != nil {
					k.stamp = buckets.Windows(key)[0].End
				} else if k.stamp, used = binary.Varint(value); used <= 0 {
					return errDamaged
				}
				merger.begin(key)
				if err := merger.add(value[used:]); err != nil {
					return err
				}
				return merger.end(k.keep, nil)
			})
		})
	})
}
