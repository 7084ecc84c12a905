package mrtail

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/batch"
	"mrtools/internal/store"
)

// tree names a committed $MR_STATE.
type tree struct {
	Batch int64  `json:"batch"` // 0 for the empty one that a first batch gets
	Sum   uint64 `json:"sum"`
}

// visitor is called on each entry of a tree. It must read all of content: a file's bytes, or a link's target.
// Directories and immutable files have none.
type visitor func(name string, info fs.FileInfo, content io.Reader) error

// walkTree returns the checksum of a tree's names, contents and links.
func walkTree(root string, visit visitor) (uint64, error) {
	sum := xxhash.New()
	note := func(kind string, facts ...string) {
		_, _ = sum.WriteString(kind + " " + strings.Join(facts, "\x00") + "\x00")
	}
	err := filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return store.Named(path, err)
		}
		name, _ := filepath.Rel(root, path)
		switch kind := info.Mode().Type(); kind {
		case fs.ModeDir:
			note("d", name)
			return visit(name, info, nil)
		case fs.ModeSymlink:
			target, err := os.Readlink(path)
			if err != nil {
				return store.Named(path, err)
			}
			note("l", name, target)
			return visit(name, info, strings.NewReader(target))
		case 0:
			note("f", name, strconv.FormatInt(info.Size(), 10))
			if strings.HasSuffix(name, batch.ImmutableSuffix) {
				return visit(name, info, nil)
			}
			return store.ReadFile(path, func(file io.Reader) error { return visit(name, info, io.TeeReader(file, sum)) })
		}
		return fmt.Errorf("%s: only files, directories and symbolic links can be kept", path)
	})
	return sum.Sum64(), err
}

// checkOut copies the committed files into an empty directory.
func (s *state) checkOut(work string) error {
	if s.Files.Batch == 0 {
		return nil
	}
	from := s.filesPath(s.Files.Batch)
	sum, err := walkTree(from, func(name string, info fs.FileInfo, content io.Reader) error {
		path := filepath.Join(work, name)
		if content == nil && !info.IsDir() {
			return store.Named(path, linkOrCopy(filepath.Join(from, name), path, info))
		}
		return store.Named(path, copyEntry(path, info, content))
	})
	if err == nil && sum != s.Files.Sum {
		return explainDamage(fmt.Errorf("%s: damaged: the files are not those that batch %d committed", from, s.Files.Batch))
	}
	return err
}

// linkOrCopy copies on a file system that has no hard links.
func linkOrCopy(from, to string, info fs.FileInfo) error {
	if os.Link(from, to) == nil {
		return nil
	}
	return store.ReadFile(from, func(content io.Reader) error { return copyEntry(to, info, content) })
}

func copyEntry(path string, info fs.FileInfo, content io.Reader) error {
	if info.IsDir() {
		return os.MkdirAll(path, info.Mode().Perm()|0o700)
	}
	if !info.Mode().IsRegular() {
		target, _ := io.ReadAll(content)
		return os.Symlink(string(target), path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Close(), os.Chtimes(path, time.Time{}, info.ModTime()))
}

// checkIn makes a command's files durable, under the name that the batch's checkpoint will give.
func (s *state) checkIn(work string, number int64) (tree, error) {
	sum, err := walkTree(work, func(name string, info fs.FileInfo, content io.Reader) (err error) {
		path := filepath.Join(work, name)
		if content != nil {
			_, err = io.Copy(io.Discard, content)
		}
		switch {
		case err != nil:
		case info.IsDir():
			err = store.SyncDir(path)
		case info.Mode().IsRegular() && !s.isCommitted(name, info):
			err = store.SyncFile(path)
		}
		return store.Named(path, err)
	})
	if err == nil {
		err = store.Named(work, os.Rename(work, s.filesPath(number)))
	}
	return tree{number, sum}, err
}

// isCommitted reports whether a file is a link to one that is durable already.
func (s *state) isCommitted(name string, info fs.FileInfo) bool {
	committed, err := os.Lstat(filepath.Join(s.filesPath(s.Files.Batch), name))
	return err == nil && os.SameFile(committed, info)
}
