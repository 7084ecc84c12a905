// Package temp makes temporary files that cannot be left behind.
package temp

import (
	"os"

	"mrtools/internal/cleanup"
	"mrtools/internal/hint"
	"mrtools/internal/store"
)

// File opens a file in dir ("" for $TMPDIR) that has no name, so that nothing can leave it behind.
func File(dir string) (*os.File, error) {
	if dir == "" {
		dir = DefaultDir()
	}
	file, err := openNameless(dir)
	if err != nil { // not every file system has nameless files
		var forget func()
		forget, err = cleanup.Make(func() (func(), error) {
			if file, err = os.CreateTemp(dir, "mrtools-"); err != nil {
				return nil, err
			}
			return func() {}, os.Remove(file.Name())
		})
		if err == nil {
			forget()
		}
	}
	if err == nil {
		watch(dir, file)
	}
	return file, Error(dir, err)
}

// Error words a failure of a temporary file in dir.
func Error(dir string, err error) error {
	if dir == "" {
		dir = DefaultDir()
	}
	return hint.With(store.Named("temporary file in "+dir, err), "choose another directory, on a disk, with -T DIR")
}
