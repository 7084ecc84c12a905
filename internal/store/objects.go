package store

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"mrtools/internal/cleanup"
	"mrtools/internal/delegate"
	"mrtools/internal/hint"
)

// remoteDir is the side of a Dir that is in an object store. Its stage is a temporary directory.
type remoteDir struct {
	*delegate.Directory
	names atomic.Int64

	uploads  errgroup.Group
	failure  atomic.Pointer[error]
	uploaded sync.Map // a staged part's name, to its Part
}

func createRemoteDir(url, tempDir string) (_ *Dir, err error) {
	if err := delegate.CheckURL(url); err != nil {
		return nil, err
	}
	d := &Dir{name: url, remote: new(remoteDir)}
	d.remote.uploads.SetLimit(8)
	d.forget, err = cleanup.Make(func() (_ func(), err error) {
		d.stage, err = os.MkdirTemp(tempDir, "mrtools-parts-")
		return d.removeStage, err
	})
	if err != nil {
		return nil, hint.With(Named("a temporary directory in "+tempDir, err), "choose another with -T DIR or TMPDIR")
	}
	if d.remote.Directory, err = delegate.CreateDirectory(url, d.stage); err != nil {
		d.removeStage()
		d.forget()
		return nil, Named(url, err)
	}
	return d, nil
}

// Remote reports whether the directory is in an object store. Only then do FreshName and URL apply.
func (d *Dir) Remote() bool { return d.remote != nil }

// FreshName returns a name for one attempt at a part, which no other attempt or job has.
func (d *Dir) FreshName(part string) string {
	extension := ""
	if _, endings, found := strings.Cut(filepath.Base(part), "."); found {
		extension = "." + endings
	}
	return strings.TrimSuffix(part, extension) + "-" + d.remote.Token + "-" + strconv.FormatInt(d.remote.names.Add(1), 10) + extension
}

// URL returns where WritePart is to put the part that has a fresh name.
func (d *Dir) URL(freshName string) string { return strings.TrimRight(d.name, "/") + "/" + freshName }

// Finished says that the part at Path is whole. In a remote directory it is then uploaded in the background,
// and its file is removed. The error is that of any earlier upload.
func (d *Dir) Finished(name string) error {
	if !d.Remote() {
		return nil
	} else if failure := d.remote.failure.Load(); failure != nil {
		return *failure
	} else if err := d.remote.Err(); err != nil {
		return Named(d.name, err)
	}
	d.remote.uploaded.Store(name, Part{})
	d.remote.uploads.Go(func() error {
		err := d.upload(name)
		if err != nil {
			d.remote.failure.Store(&err)
		}
		return err
	})
	return nil
}

func (d *Dir) upload(name string) error {
	var sum Summer
	fresh := d.FreshName(name)
	err := ReadFile(d.Path(name), func(staged io.Reader) error {
		return Produce(d.URL(fresh), func(out io.Writer) error {
			_, err := io.Copy(out, io.TeeReader(staged, &sum))
			return err
		})
	})
	if err != nil {
		return err
	}
	d.remote.uploaded.Store(name, sum.Part(fresh))
	return os.Remove(d.Path(name))
}

func (d *Dir) commitRemote(parts []Part) error {
	for _, part := range parts {
		if _, begun := d.remote.uploaded.Load(part.Name); !begun && !strings.Contains(part.Name, d.remote.Token) {
			if err := d.Finished(part.Name); err != nil {
				return err
			}
		}
	}
	if err := d.remote.uploads.Wait(); err != nil {
		return err
	}
	listed := make([]Part, len(parts))
	for i, part := range parts {
		uploaded, _ := d.remote.uploaded.LoadOrStore(part.Name, part)
		listed[i], _ = uploaded.(Part)
	}
	manifest, err := encodeManifest(listed)
	if err != nil {
		return err
	}
	return Named(d.name, d.remote.Commit(manifest))
}

// readObject is os.ReadFile for a URL.
func readObject(url string) ([]byte, error) {
	object, err := delegate.Stat(url)
	if err != nil {
		return nil, err
	}
	data := make([]byte, object.Size)
	if len(data) > 0 {
		_, err = object.ReadAt(data, 0)
	}
	return data, err
}
