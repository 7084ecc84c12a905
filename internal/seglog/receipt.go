package seglog

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"mrtools/internal/sealed"
	"mrtools/internal/store"
)

// A delivery that was killed must learn how many of its bytes arrived. It cannot tell by looking: another
// producer may have written the same lines, and its own may have expired. So before it writes, it leaves an
// intent in the partition's lock file. All that the partition gains until the lock is next taken is its own,
// and whoever takes the lock turns the intent into a receipt before adding anything.
const receiptPrefix = ".receipt-"

var (
	intentFormat  = sealed.Format[intent]{Name: "mrtools-intent", Version: 1}
	receiptFormat = sealed.Format[receipt]{Name: "mrtools-receipt", Version: 1}
)

// intent says that a delivery of Size bytes, of which some have arrived earlier, goes on at the offset Start.
type intent struct {
	ID      string `json:"id"`
	Start   int64  `json:"start"`
	Arrived int64  `json:"arrived"`
	Size    int64  `json:"size"`
}

type receipt struct {
	Arrived int64 `json:"arrived"`
}

func (p Partition) receiptPath(id string) string { return filepath.Join(p.Dir(), receiptPrefix+id) }

// exclusively runs work that adds to the partition.
func (a *appender) exclusively(work func(lock *os.File) error) error {
	return locked(a.Dir(), func(lock *os.File) error {
		if err := a.settle(lock); err != nil {
			return err
		}
		return work(lock)
	})
}

// readIntent returns nil if there is none. One that is torn was not acted on.
func readIntent(lock *os.File) (*intent, error) {
	data, err := io.ReadAll(lock)
	if err != nil || len(data) == 0 {
		return nil, store.Named(lock.Name(), err)
	}
	if open, err := intentFormat.Decode(data); err == nil {
		return open, nil
	}
	return nil, store.Named(lock.Name(), lock.Truncate(0))
}

func (a *appender) settle(lock *os.File) error {
	open, err := readIntent(lock)
	if open == nil {
		return err
	}
	end, err := a.end()
	if err != nil {
		return err
	}
	a.written = true // so that the receipt covers only what is on disk
	if err := a.sync(); err != nil {
		return err
	}
	arrived := min(open.Arrived+max(end-open.Start, 0), open.Size)
	if err := receiptFormat.Write(a.receiptPath(open.ID), &receipt{arrived}); err != nil {
		return err
	}
	return store.Named(lock.Name(), cmp.Or(lock.Truncate(0), lock.Sync()))
}

// end returns the offset after the partition's last whole line.
func (a *appender) end() (int64, error) {
	segment, err := a.openNewest()
	if err != nil {
		return 0, err
	}
	return a.start + segment.size, store.Named(segment.Name(), segment.Close())
}

func (a *appender) arrived(id string) (int64, error) {
	r, err := receiptFormat.Read(a.receiptPath(id))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return r.Arrived, nil
}

func (a *appender) announce(lock *os.File, next intent) (err error) {
	if next.Start, err = a.end(); err != nil {
		return err
	}
	data, err := intentFormat.Encode(&next)
	if err == nil {
		_, err = lock.WriteAt(data, 0)
	}
	return store.Named(lock.Name(), cmp.Or(err, lock.Sync(), store.SyncDir(a.Dir())))
}

func (p Partition) forget(id string) error {
	return locked(p.Dir(), func(lock *os.File) error {
		open, err := readIntent(lock)
		if open != nil && open.ID == id {
			err = lock.Truncate(0)
		}
		if removeErr := os.Remove(p.receiptPath(id)); !errors.Is(removeErr, fs.ErrNotExist) {
			err = cmp.Or(err, removeErr)
		}
		return err
	})
}
