package launch

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"mrtools/internal/pipe"
	"mrtools/internal/shell"
	"mrtools/internal/store"
)

// File is a file or directory of a Bundle.
type File struct {
	Name string
	Mode fs.FileMode
	Size int64
	Hash string
}

// Bundle is files to ship, each after its directory.
type Bundle struct {
	Files []File
	paths []string
}

// Mrcat is larger than all other tools together, so it is shipped only to a job that needs it.
const Mrcat = "mrcat"

// Tools returns those of the tools that are installed here.
var Tools = sync.OnceValues(func() (*Bundle, error) {
	b := new(Bundle)
	var err error
	for _, name := range []string{Mrcat, "mrjoin", "mrmap", "mrreduce", "mrrun", "mrsort", "mrsplit", "mrtail", "mrwindow"} {
		if path, missing := shell.ToolPath(name); missing == nil {
			err = errors.Join(err, b.addTool(path, name))
		}
	}
	return b, err
})

// addTool knows a program by its size, its time and its start, which holds its build ID. To sum up all of the tools
// would take longer than to connect to a host.
func (b *Bundle) addTool(path, name string) error {
	const startSize = 64 << 10
	info, err := os.Stat(path)
	if err != nil {
		return store.Named(path, err)
	}
	digest := sha256.New()
	_, _ = fmt.Fprintln(digest, info.Size(), info.ModTime().UnixNano())
	err = store.ReadFile(path, func(program io.Reader) error { return pipe.Copy(digest, io.LimitReader(program, startSize)) })
	b.Files = append(b.Files, File{name, info.Mode(), info.Size(), hex.EncodeToString(digest.Sum(nil))})
	b.paths = append(b.paths, path)
	return store.Named(path, err)
}

// CopyTool writes one of the Tools to w.
func CopyTool(name string, w io.Writer) error {
	tools, err := Tools()
	if err != nil {
		return err
	}
	return store.Named(name, tools.Copy(slices.IndexFunc(tools.Files, func(file File) bool { return file.Name == name }), w))
}

// NewBundle gathers files and directories under their base names.
func NewBundle(paths []string) (*Bundle, error) {
	b := new(Bundle)
	for _, path := range paths {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		name := filepath.Base(absolute)
		if i := slices.IndexFunc(b.Files, func(file File) bool { return file.Name == name }); i >= 0 {
			if b.paths[i] == path {
				continue
			}
			return nil, fmt.Errorf("--file %s and --file %s have the same name", b.paths[i], path)
		}
		if err := b.add(path, name, 0); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (b *Bundle) add(path, name string, depth int) error {
	const maxDepth = 30 // a cycle of links ends here
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return store.Named(path, err)
	case !info.IsDir() && !info.Mode().IsRegular():
		return fmt.Errorf("%s: only regular files and directories can be shipped", path)
	case depth > maxDepth:
		return fmt.Errorf("%s: directories are nested too deeply", path)
	}
	index := len(b.Files)
	b.Files, b.paths = append(b.Files, File{Name: name, Mode: info.Mode()}), append(b.paths, path)
	if !info.IsDir() {
		file, digest := &b.Files[index], sha256.New()
		err := b.Copy(index, io.MultiWriter(digest, pipe.Tap(func(p []byte) { file.Size += int64(len(p)) })))
		file.Hash = hex.EncodeToString(digest.Sum(nil))
		return store.Named(path, err)
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if err := b.add(filepath.Join(path, entry.Name()), filepath.Join(name, entry.Name()), depth+1); err != nil {
			return err
		}
	}
	return store.Named(path, err)
}

// Copy writes the file with an index to w.
func (b *Bundle) Copy(index int, w io.Writer) error {
	if index < 0 || index >= len(b.paths) {
		return errors.New("no such shipped file")
	}
	return store.ReadFile(b.paths[index], pipe.CopyTo(w))
}

// Head returns the first bytes of the file with an index. It has none if that is a directory, or cannot be read.
func (b *Bundle) Head(index int, size int64) (head []byte) {
	_ = store.ReadFile(b.paths[index], func(file io.Reader) (err error) { // a fault is met again when it is shipped
		head, err = io.ReadAll(io.LimitReader(file, size))
		return err
	})
	return head
}

// Hash identifies the names, modes and contents.
func (b *Bundle) Hash() string {
	digest := sha256.New()
	for _, file := range b.Files {
		_, _ = fmt.Fprintf(digest, "%q %v %s\n", file.Name, file.Mode, file.Hash)
	}
	return hex.EncodeToString(digest.Sum(nil))
}
