package store

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"mrtools/internal/cleanup"
	"mrtools/internal/delegate"
	"mrtools/internal/hint"
)

// Dir is a parts directory in the making, staged beside its place or, for an object store, in a temporary one.
// Callers defer Abort, which does nothing after Commit.
type Dir struct {
	name, target, stage string
	forget              func()
	remote              *remoteDir // nil for a local directory
}

// CreateDir starts to write the directory at path. What is there must be empty, or hold
// only what its own manifest lists.
func CreateDir(path string) (*Dir, error) { return CreateDirVia(path, "") }

// CreateDirVia is CreateDir with the place where parts wait for their upload, or "" for $TMPDIR.
func CreateDirVia(path, tempDir string) (*Dir, error) {
	if delegate.IsURL(path) {
		return createRemoteDir(path, cmp.Or(tempDir, os.TempDir()))
	}
	target, _, err := followLinks(strings.TrimRight(path, "/"))
	if err == nil {
		target, err = filepath.Abs(target)
	}
	if err != nil {
		return nil, Named(path, err)
	}
	d := &Dir{name: path, target: target}
	d.stage = filepath.Join(filepath.Dir(target), "."+filepath.Base(target)+"."+strconv.FormatUint(rand.Uint64(), 36))
	if _, err := d.checkReplaceable(); err != nil {
		return nil, err
	}
	d.forget, err = cleanup.Make(func() (func(), error) { return d.removeStage, os.Mkdir(d.stage, 0o777) })
	if err != nil {
		return nil, Named(path, err)
	}
	if err := d.inheritMode(); err != nil {
		d.Abort()
		return nil, Named(path, err)
	}
	return d, nil
}

func (d *Dir) inheritMode() error {
	old, err := os.Stat(d.target)
	if err != nil {
		return nil //nolint:nilerr // there is nothing to inherit from
	}
	stage, err := os.Open(d.stage)
	if err != nil {
		return err
	}
	return errors.Join(inherit(stage, old), stage.Close())
}

func (d *Dir) checkReplaceable() (exists bool, err error) {
	if _, err := os.ReadDir(d.target); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, Named(d.name, err)
	}
	ours := map[string]bool{}
	if manifest, err := ReadManifest(d.target); err == nil {
		ours[ManifestName], ours[SuccessName] = true, true
		for _, part := range manifest.Parts {
			ours[part.Name] = part.Host == ""
		}
		for _, dir := range directoriesOf(manifest.Parts) {
			ours[dir+"/"] = true
		}
	}
	return true, fs.WalkDir(os.DirFS(d.target), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return Named(d.name, err)
		}
		if entry.IsDir() && ours[name+"/"] || !entry.IsDir() && ours[name] {
			return nil
		}
		return hint.Errorf("choose a new or empty directory", "%s: will not replace a directory that holds %q, which is not one of its parts", d.name, name)
	})
}

// directoriesOf returns all that lead to some parts.
func directoriesOf(parts []Part) []string {
	dirs := map[string]bool{}
	for _, part := range parts {
		for dir := filepath.Dir(part.Name); dir != "." && !dirs[dir]; dir = filepath.Dir(dir) {
			dirs[dir] = true
		}
	}
	return slices.Collect(maps.Keys(dirs))
}

// Name returns the directory's name as the user gave it.
func (d *Dir) Name() string { return d.name }

// Path returns where to write the named part until Commit.
func (d *Dir) Path(part string) string { return filepath.Join(d.stage, part) }

// Commit makes the parts durable, lists them, and puts the directory in its place.
// A part that comes without its checksum is read again.
func (d *Dir) Commit(parts []Part) error {
	defer d.Abort()
	if d.Remote() {
		return d.commitRemote(parts)
	}
	if err := d.seal(parts); err != nil {
		return Named(d.name, err)
	}
	exists, err := d.checkReplaceable()
	if err != nil {
		return err
	}
	if err := cleanup.Shield(func() error { return d.swap(exists) }); err != nil {
		return Named(d.name, err)
	}
	return Named(d.name, SyncDir(filepath.Dir(d.target)))
}

func (d *Dir) seal(parts []Part) error {
	parts = slices.Clone(parts)
	for i, part := range parts {
		if part.Host != "" || part.CRC32 != nil {
			continue
		}
		var sum Summer
		if err := ReadFile(d.Path(part.Name), func(r io.Reader) error { _, err := io.Copy(&sum, r); return err }); err != nil {
			return err
		}
		parts[i] = sum.Part(part.Name)
	}
	manifest, err := encodeManifest(parts)
	if err != nil {
		return err
	}
	if err := os.WriteFile(d.Path(ManifestName), manifest, 0o666); err != nil {
		return err
	}
	if err := os.WriteFile(d.Path(SuccessName), nil, 0o666); err != nil {
		return err
	}
	var syncing errgroup.Group
	syncing.SetLimit(8) // concurrent syncs share journal commits
	for _, part := range append([]Part{{Name: ManifestName}}, parts...) {
		if part.Host == "" {
			syncing.Go(func() error { return SyncFile(d.Path(part.Name)) })
		}
	}
	for _, dir := range directoriesOf(parts) {
		syncing.Go(func() error { return SyncDir(d.Path(dir)) })
	}
	if err := syncing.Wait(); err != nil {
		return err
	}
	return SyncDir(d.stage)
}

// swap leaves any old directory under the staging name.
func (d *Dir) swap(exists bool) error {
	if !exists {
		return os.Rename(d.stage, d.target)
	}
	if exchange(d.stage, d.target) == nil {
		return nil
	}
	// NFS cannot exchange names.
	aside := d.stage + ".old"
	if err := os.Rename(d.target, aside); err != nil {
		return err
	}
	if err := os.Rename(d.stage, d.target); err != nil {
		return errors.Join(err, os.Rename(aside, d.target))
	}
	return os.Rename(aside, d.stage)
}

// Abort leaves any old directory as it was.
func (d *Dir) Abort() {
	if d.Remote() {
		_ = d.remote.uploads.Wait() // so that none lands after the others are deleted
		d.remote.Abort()
	}
	d.removeStage()
	d.forget()
}

func (d *Dir) removeStage() {
	// After a signal, writers may still be adding parts.
	for range 10 {
		if os.RemoveAll(d.stage) == nil {
			return
		}
	}
}
