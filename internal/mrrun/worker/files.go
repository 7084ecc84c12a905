package worker

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"mrtools/internal/mrrun/protocol"
	"mrtools/internal/pipe"
	"mrtools/internal/store"
	"mrtools/internal/wire"
)

// cacheVariable is set by the script that starts a worker on another host, to the directory in which
// it keeps the tools. Shipped files lie beside these, named by their hashes.
const cacheVariable = "MR_CACHE"

// cacheLife is how long something stays in the cache unused.
const cacheLife = 30 * 24 * time.Hour

// receiveFiles gives the job its own copy of each shipped file, so that no task can spoil the cache
// and no edit can reach a running job.
func (w *worker) receiveFiles(ctx context.Context) error {
	var cache string
	if w.setup.Remote {
		cache = os.Getenv(cacheVariable)
		defer pruneCache(cache)
	}
	for index, file := range w.setup.Files {
		scratch, err := w.site.Scratch()
		if err != nil {
			return err
		}
		path := filepath.Join(scratch, "files", file.Name)
		if filepath.Dir(file.Name) == "." {
			w.site.Shipped = append(w.site.Shipped, path)
		}
		if file.Mode.IsDir() {
			err = os.MkdirAll(path, 0o700)
		} else if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			err = errors.Join(w.receiveFile(ctx, index, path, cache), os.Chmod(path, file.Mode.Perm()))
		}
		if err != nil {
			return store.Named("--file "+file.Name, err)
		}
	}
	return nil
}

func (w *worker) receiveFile(ctx context.Context, index int, path, cache string) error {
	hash := w.setup.Files[index].Hash
	cached := filepath.Join(cache, "file-"+hash)
	if cache != "" && writeChecked(path, hash, copyOf(cached)) == nil {
		_ = os.Chtimes(cached, time.Now(), time.Now())
		return nil
	}
	err := writeChecked(path, hash, fromDriver(ctx, w.driver, protocol.OpFile, index))
	if err == nil && cache != "" {
		_ = store.WritePart(cached, copyOf(path)) // the job can do without, and a torn copy fails its hash
	}
	return err
}

// receiveMrcat adds that to the shipped tools, for a need that the driver could not foresee.
func (w *worker) receiveMrcat(ctx context.Context) error {
	dir := shippedTools(os.Getenv(cacheVariable))
	path := filepath.Join(dir, "mrcat")
	if _, absent := os.Stat(path); dir == "" || absent == nil {
		return nil
	}
	part := filepath.Join(dir, "."+rand.Text())
	if err := store.WritePart(part, fromDriver(ctx, w.driver, protocol.OpTool, "mrcat")); err != nil {
		return err
	}
	defer os.Remove(part) //nolint:errcheck // it may have been renamed
	// As in bootstrap.sh, a copy that another host has put there stays.
	if err := os.Chmod(part, 0o700); err != nil {
		return err
	} else if err := os.Link(part, path); err == nil || errors.Is(err, os.ErrExist) {
		return nil
	}
	return os.Rename(part, path)
}

// shippedTools returns this program's directory, if that is in the cache.
func shippedTools(cache string) string {
	self, err := os.Executable()
	if cache, _ = filepath.EvalSymlinks(cache); err == nil && filepath.Dir(filepath.Dir(self)) == cache {
		return filepath.Dir(self)
	}
	return ""
}

func fromDriver[Request any](ctx context.Context, driver *wire.Link, op wire.Op, request Request) func(io.Writer) error {
	return func(out io.Writer) error { return wire.Download(ctx, driver, op, request, out) }
}

func copyOf(path string) func(io.Writer) error {
	return func(out io.Writer) error { return store.ReadFile(path, pipe.CopyTo(out)) }
}

func writeChecked(path, hash string, write func(io.Writer) error) error {
	return store.WritePart(path, func(out io.Writer) error {
		digest := sha256.New()
		if err := write(io.MultiWriter(out, digest)); err != nil || hex.EncodeToString(digest.Sum(nil)) == hash {
			return err
		}
		return errors.New("the file changed while the job was running")
	})
}

func pruneCache(cache string) {
	_ = os.Chtimes(shippedTools(cache), time.Now(), time.Now())
	entries, _ := os.ReadDir(cache)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > cacheLife {
			_ = os.RemoveAll(filepath.Join(cache, entry.Name()))
		}
	}
}
