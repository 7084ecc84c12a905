package input

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"mrtools/internal/hint"
	"mrtools/internal/progress"
	"mrtools/internal/store"
)

// Expand replaces each directory by its parts, and no paths by stdin.
func Expand(paths []string) ([]string, error) {
	r, err := Open(paths, Options{})
	if err != nil {
		return nil, err
	}
	return r.paths, nil
}

// addPaths makes a missing file an error now, not after hours of work on the others.
func (r *Reader) addPaths(paths []string) error {
	for _, path := range paths {
		info, err := stat(path)
		switch {
		case err != nil:
			return store.Named(displayName(path), err)
		case info.IsDir() && path != Stdin:
			if err := r.addParts(path); err != nil {
				return err
			}
			continue
		case info.Mode().IsRegular():
			progress.Expect(info.Size())
		default:
			r.live = true
		}
		r.paths = append(r.paths, path)
	}
	return nil
}

func (r *Reader) addParts(dir string) error {
	manifest, err := store.ReadManifest(dir)
	if errors.Is(err, store.ErrNoManifest) {
		return hint.With(err, "name its files: "+filepath.Join(dir, "*"))
	} else if err != nil {
		return err
	}
	var paths []string
	for _, part := range manifest.Parts {
		if part.Host != "" {
			return hint.Errorf("read them with mrrun --hosts", "%s: the parts were left on other hosts", dir)
		}
		paths = append(paths, strings.TrimSuffix(dir, "/")+"/"+part.Name)
	}
	return r.addPaths(paths)
}

func stat(path string) (os.FileInfo, error) {
	if path == Stdin {
		return os.Stdin.Stat()
	}
	return os.Stat(path)
}

func displayName(path string) string {
	if path == Stdin {
		return "stdin"
	}
	return path
}
