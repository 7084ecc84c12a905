package worker

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/mrrun/protocol"
	"mrtools/internal/spool"
	"mrtools/internal/store"
	"mrtools/internal/temp"
)

// outputs holds the map output made on this host. It lies in nameless spools or, if it is to be kept
// for --resume, in a directory where each run adds a spool and an index of its own.
type outputs struct {
	spools []*spool.File // which take turns, since the kernel lets only one thread at a time write to a file
	turn   atomic.Int64
	dir    string
	index  *os.File // a line of JSON for each output

	mu   sync.Mutex
	byID map[uint64]*output
}

// output is that of one attempt.
type output struct {
	ID    uint64
	Parts map[int][]spool.Extent

	spool *spool.File

	dividing sync.Mutex
	divided  *output // under --ordered, once a reducer has brought the bounds
}

// privateName tells this job on this host from all others that may share the disk.
func privateName(setup *protocol.Setup) string {
	return fmt.Sprintf("mrrun-%s-%x", setup.Token, xxhash.Sum64String(setup.Host))
}

func openOutputs(setup *protocol.Setup) (*outputs, error) {
	o := &outputs{byID: map[uint64]*output{}}
	for range min(2*max(setup.Threads, 1), 32) {
		o.spools = append(o.spools, spool.Temp(setup.TempDir))
	}
	if setup.Token == "" {
		return o, nil
	}
	o.dir = filepath.Join(cmp.Or(setup.TempDir, temp.DefaultDir()), privateName(setup))
	if !setup.Resume {
		return o, o.remove()
	} else if !setup.Spec.Shuffles() {
		return o, nil
	}
	return o, temp.Error(setup.TempDir, o.openKept())
}

func (o *outputs) openKept() error {
	if err := store.MakePrivate(o.dir); err != nil {
		return err
	}
	entries, err := os.ReadDir(o.dir)
	for _, entry := range entries {
		if run, ok := strings.CutSuffix(entry.Name(), ".index"); ok {
			err = errors.Join(err, o.load(filepath.Join(o.dir, run)))
		}
	}
	if err != nil {
		return err
	}
	run := filepath.Join(o.dir, rand.Text())
	kept, err := spool.Open(run)
	o.spools = []*spool.File{kept}
	if err == nil {
		o.index, err = os.Create(run + ".index")
	}
	return err
}

// load reads an earlier run's index, up to any torn line. Damaged data is found when it is fetched.
func (o *outputs) load(run string) error {
	data, err := spool.Open(run)
	if err != nil {
		return err
	}
	return store.ReadFile(run+".index", func(index io.Reader) error {
		for lines, kept := json.NewDecoder(index), new(output); lines.Decode(kept) == nil; kept = new(output) {
			kept.spool, o.byID[kept.ID] = data, kept
		}
		return nil
	})
}

func (o *outputs) ids() []uint64 { return slices.Collect(maps.Keys(o.byID)) }

func (o *outputs) remove() error { return os.RemoveAll(o.dir) }

func (o *outputs) begin(id uint64) *output {
	return &output{ID: id, Parts: map[int][]spool.Extent{}, spool: o.spools[o.turn.Add(1)%int64(len(o.spools))]}
}

func (k *output) add(part int, lines []byte) (err error) {
	k.Parts[part], err = k.spool.Append(k.Parts[part], lines)
	return err
}

func (k *output) discard() {
	for _, extents := range k.Parts {
		k.spool.Discard(extents)
	}
}

// keep lets reducers find an output.
func (o *outputs) keep(k *output) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.byID[k.ID] = k
	if o.index == nil {
		return nil
	}
	return store.Named(o.index.Name(), json.NewEncoder(o.index).Encode(k))
}

func (o *outputs) find(id uint64) *output {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.byID[id]
}
