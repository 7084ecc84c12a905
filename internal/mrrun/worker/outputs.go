package worker

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/mrrun/spool"
	"mrtools/internal/mrrun/wire"
	"mrtools/internal/store"
	"mrtools/internal/temp"
)

// outputs holds the map output made on this host. It lies in a nameless spool or, if it is to be kept
// for --resume, in a directory where each run adds a spool and an index of its own.
type outputs struct {
	spool *spool.File
	dir   string
	index *os.File // a line of JSON for each output

	mu   sync.Mutex
	byID map[uint64]*output
}

// output is that of one attempt.
type output struct {
	ID    uint64
	Parts map[int][]spool.Extent

	owner *outputs
	spool *spool.File

	dividing sync.Mutex
	divided  *output // under --ordered, once a reducer has brought the bounds
}

// privateName tells this job on this host from all others that may share the disk.
func privateName(setup *wire.Setup) string {
	return fmt.Sprintf("mrrun-%s-%x", setup.Token, xxhash.Sum64String(setup.Host))
}

func openOutputs(setup *wire.Setup) (*outputs, error) {
	o := &outputs{spool: spool.Temp(setup.TempDir), byID: map[uint64]*output{}}
	if setup.Token == "" {
		return o, nil
	}
	parent := setup.TempDir
	if parent == "" {
		parent = os.TempDir()
	}
	if o.dir = filepath.Join(parent, privateName(setup)); !setup.Resume {
		if err := o.remove(); err != nil {
			return nil, err
		}
	}
	if !setup.Resume || !setup.Spec.Shuffles() {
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
	if o.spool, err = spool.Open(run); err == nil {
		o.index, err = os.Create(run + ".index")
	}
	return err
}

// load reads an earlier run's index, up to any torn line. Damaged data is found when it is fetched.
func (o *outputs) load(run string) error {
	index, err := os.Open(run + ".index")
	if err != nil {
		return err
	}
	defer index.Close() //nolint:errcheck // it is only read
	data, err := spool.Open(run)
	for lines := json.NewDecoder(bufio.NewReader(index)); err == nil; {
		kept := &output{spool: data}
		if lines.Decode(kept) != nil {
			break
		}
		o.byID[kept.ID] = kept
	}
	return err
}

func (o *outputs) ids() []uint64 { return slices.Collect(maps.Keys(o.byID)) }

func (o *outputs) remove() error { return os.RemoveAll(o.dir) }

func (o *outputs) begin() *output { return &output{owner: o, spool: o.spool} }

func (k *output) add(part int, lines []byte) error {
	if k.Parts == nil {
		k.Parts = map[int][]spool.Extent{}
	}
	extent, err := k.spool.Append(lines)
	k.Parts[part] = append(k.Parts[part], extent)
	return err
}

// end makes the output available, or drops it if its attempt failed.
func (k *output) end(id uint64, failure error) error {
	if failure != nil {
		for _, extents := range k.Parts {
			k.spool.Discard(extents)
		}
		return failure
	}
	o := k.owner
	o.mu.Lock()
	defer o.mu.Unlock()
	k.ID, o.byID[id] = id, k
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
