package live

import (
	"errors"
	"os"

	"github.com/gofrs/flock"

	"mrtools/internal/cleanup"
	"mrtools/internal/store"
)

// lockState keeps a second run from starting on the same state, where it would overwrite this one's counts.
func lockState(path string) (unlock func(), err error) {
	lock := flock.New(path+".lock", flock.SetPermissions(0o666), flock.SetFlag(os.O_CREATE|os.O_RDWR)) // NFS locks only files open for writing
	remove := func() { _ = os.Remove(lock.Path()) }
	forget, err := cleanup.Make(func() (func(), error) {
		for {
			if locked, err := lock.TryLock(); err != nil {
				return nil, err
			} else if !locked {
				return nil, errors.New("the state is busy: another run is using it")
			}
			// The run before may have removed the file that we locked.
			ours, err := lock.Stat()
			if err != nil {
				return nil, err
			}
			if named, err := os.Stat(lock.Path()); err == nil && os.SameFile(ours, named) {
				return remove, nil
			}
			if err := lock.Unlock(); err != nil {
				return nil, err
			}
		}
	})
	if err != nil {
		return nil, store.Named(path, err)
	}
	return func() {
		forget()
		remove()
		_ = lock.Unlock() // it ends with the process in any case
	}, nil
}
