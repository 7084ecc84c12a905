package seglog

import (
	"errors"
	"os"
	"path/filepath"

	"mrtools/internal/store"
)

// locked runs work while no other producer changes dir. A lock ends with its process.
// The file is opened for writing, without which NFS refuses the lock.
func locked(dir string, work func(lock *os.File) error) error {
	lock, err := os.OpenFile(filepath.Join(dir, lockName), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return store.Named(dir, err)
	}
	if err = store.Named(dir, store.Lock(lock)); err == nil {
		err = work(lock)
	}
	return errors.Join(err, lock.Close())
}
