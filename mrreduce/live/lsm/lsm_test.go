package lsm

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

type directory string

func (d directory) Create() (string, *os.File, error) {
	file, err := os.CreateTemp(string(d), "")
	if err != nil {
		return "", nil, err
	}
	return file.Name(), file, nil
}

func (directory) Open(name string) (*os.File, error) { return os.Open(name) }
func (directory) Error(_ string, err error) error    { return err }

type value struct {
	stamp  int64
	pieces []string
}

func put(t testing.TB, tree *Tree, values map[string]value) {
	t.Helper()
	err := tree.Update(func(w *Writer) (err error) {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			for _, piece := range values[key].pieces {
				err = errors.Join(err, w.Add([]byte(key), values[key].stamp, []byte(piece)))
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func get(r *Reader, key string) (v value, err error) {
	err = r.Get([]byte(key), func(stamp int64, piece []byte) error {
		v = value{stamp, append(v.pieces, string(piece))}
		return nil
	})
	return v, err
}

func randomKey(r *rand.Rand) string {
	n := r.IntN(5000)
	if n%500 == 1 {
		return fmt.Sprint(n, strings.Repeat("long", 3000))
	}
	return strings.TrimLeft(fmt.Sprint(n), "0")
}

func TestTreeEqualsAMap(t *testing.T) {
	clitest.ForSeeds(t, 6, func(t *testing.T, r *rand.Rand) {
		tree, _ := Open(nil, directory(t.TempDir()), bytes.Compare)
		defer tree.Close()
		model := map[string]value{}
		for round := range int64(60) {
			values := map[string]value{}
			for range 1 << r.IntN(12) {
				key := randomKey(r)
				v := value{stamp: round - 30 - r.Int64N(10)}
				if old, ok := model[key]; ok {
					v.stamp = max(v.stamp, old.stamp)
				}
				for more := true; more; more = r.IntN(3) == 0 {
					v.pieces = append(v.pieces, strings.Repeat(fmt.Sprint(r.IntN(9)), r.IntN(1<<r.IntN(11))))
				}
				values[key] = v
			}
			put(t, tree, values)
			maps.Copy(model, values)
			if limit := round - 30 - r.Int64N(40); r.IntN(5) == 0 {
				tree.Expire(limit)
				maps.DeleteFunc(model, func(_ string, v value) bool { return v.stamp <= limit })
			}
			if len(tree.runs) > 1 && len(tree.runs) > 2+bits.Len64(uint64(tree.runs[0].Size/inlineSize)) {
				t.Fatalf("%d runs, of which the oldest has %d bytes", len(tree.runs), tree.runs[0].Size)
			}
			compareWith(t, r, tree, model)
		}
	})
}

func compareWith(t *testing.T, r *rand.Rand, tree *Tree, model map[string]value) {
	t.Helper()
	check := func(reader *Reader, key string) {
		if got, err := get(reader, key); err != nil || got.stamp != model[key].stamp || !slices.Equal(got.pieces, model[key].pieces) {
			t.Fatalf("%.20q has %.20v, %v; want %.20v", key, got, err, model[key])
		}
	}
	wanted := map[string]bool{}
	for range 1 << r.IntN(10) {
		wanted[randomKey(r)] = true
	}
	reader := tree.NewReader()
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		check(reader, key)
	}
	from, keys := randomKey(r), slices.Sorted(maps.Keys(model))
	first, _ := slices.BinarySearch(keys, from)
	reader = tree.NewReader()
	err := reader.Seek([]byte(from))
	for _, key := range keys[first:] {
		if err != nil || !reader.Valid() || string(reader.Key()) != key {
			t.Fatalf("found %.20q, %v; want %.20q", reader.Key(), err, key)
		}
		if r.IntN(2) == 0 {
			check(reader, key)
		}
		err = reader.Next()
	}
	if err != nil || reader.Valid() {
		t.Fatalf("found %.20q, %v, after the last key", reader.Key(), err)
	}
}

func readAll(run Run) error {
	tree, err := Open([]*Run{&run}, directory(""), bytes.Compare)
	if err != nil {
		return err
	}
	r := tree.NewReader()
	return r.Each(func(key []byte) error {
		_, err := get(r, string(key))
		return err
	})
}

func smallRun(t testing.TB) Run {
	tree, _ := Open(nil, directory(""), bytes.Compare)
	values := map[string]value{}
	for i := range 100 {
		values[fmt.Sprint(i)] = value{int64(i), []string{strings.Repeat("x", 90)}}
	}
	put(t, tree, values)
	return *tree.runs[0]
}

func TestEveryDamagedByteIsNoticed(t *testing.T) {
	run := smallRun(t)
	if err := readAll(run); err != nil || run.Height == 0 {
		t.Fatalf("a run of height %d: %v", run.Height, err)
	}
	for i := range run.Data {
		run.Data[i] ^= 1 << (i % 8)
		if err := readAll(run); !errors.Is(err, ErrDamaged) {
			t.Fatalf("byte %d: %v", i, err)
		}
		run.Data[i] ^= 1 << (i % 8)
	}
}

// A block with a good checksum and any content is read or refused.
func FuzzBlock(f *testing.F) {
	run := smallRun(f)
	f.Add(run.Data[:200], false)
	f.Add(run.Data[run.Root.Offset:], true)
	f.Fuzz(func(t *testing.T, root []byte, isIndex bool) {
		changed := run
		changed.Data = slices.Concat(run.Data, root)
		changed.Size, changed.Root = int64(len(changed.Data)), block{run.Size, uint32(len(root)), checksum(root)}
		if !isIndex {
			changed.Height = 0
		}
		if err := readAll(changed); err != nil && !errors.Is(err, ErrDamaged) {
			t.Fatal(err)
		}
	})
}
