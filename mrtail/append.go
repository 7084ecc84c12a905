package mrtail

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/sealed"
	"mrtools/internal/store"
	"mrtools/mrtail/follow"
)

// openAppend opens the file of --append, and waits until no other mrtail is appending to it.
func openAppend(path string) (*os.File, fs.FileInfo, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, nil, fmt.Errorf("%s: --append needs a regular file, in which it can see what has arrived", path)
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return nil, nil, store.Named(path, err)
	}
	err = store.Lock(file)
	info, statErr := file.Stat()
	if err = cmp.Or(err, statErr); err != nil {
		return nil, nil, store.Named(path, errors.Join(err, file.Close()))
	}
	return file, info, nil
}

// appendAfresh commits next with the place at which the output belongs, and then puts it there.
func (r *runner) appendAfresh(next checkpoint, d *delivery, path string) error {
	file, info, err := openAppend(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // it is synced, or else the output stays in the checkpoint
	size, err := d.fit(file, info.Size())
	if err != nil {
		return err
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if d.At, err = follow.MarkAt(file, size); err != nil {
		return err
	}
	d.Path = sealed.Text(absolute)
	d.Inode = follow.InodeOf(info)
	d.Time = time.Now().UTC()
	if err := r.commitDurably(next, &d.output); err != nil {
		return err
	}
	return r.appendFrom(d, d.From, file)
}

// fit makes the file ready for the output, and returns its size. It gives the file one header, and makes
// durable all that the mark will cover.
func (d *delivery) fit(file *os.File, size int64) (int64, error) {
	var lead []byte
	if size == 0 && d.From > 0 {
		lead = d.header
	} else if size > 0 {
		last := []byte{0}
		if _, err := file.ReadAt(last, size-1); err != nil {
			return 0, store.Named(file.Name(), err)
		} else if last[0] != '\n' {
			lead = []byte{'\n'}
		}
	}
	if size > 0 && d.header != nil {
		earlier, err := firstLine(file)
		if err = cmp.Or(err, d.checkHeader(earlier, file.Name())); err != nil {
			return 0, err
		}
		d.From = max(d.From, int64(len(d.header)))
	}
	_, err := file.Write(lead)
	if err = cmp.Or(err, file.Sync()); err == nil && size == 0 {
		err = store.SyncDir(filepath.Dir(file.Name()))
	}
	return size + int64(len(lead)), store.Named(file.Name(), err)
}

func (r *runner) appendFrom(d *delivery, from int64, file *os.File) error {
	if err := cmp.Or(d.copyTo(file, from), file.Sync()); err != nil {
		return hint.With(store.Named(file.Name(), err), "the batch is committed; the next run appends what is missing")
	}
	return r.noteDelivered()
}

// finishAppend finds out how much of the output has arrived, in the file or in a rotated copy of it,
// and appends the rest. It never truncates.
func (r *runner) finishAppend(d *delivery) error {
	path := string(d.Path)
	file, info, err := openAppend(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // it is synced, or else the output stays in the checkpoint
	reached, inLive := int64(-1), false
	err = follow.EachAfterMark(path, d.At, d.Time, func(rest io.Reader, isLive bool) error {
		if isLive && d.At.Offset == 0 && follow.InodeOf(info) != d.Inode { // any file holds that mark
			return nil
		}
		arrived, err := arrivedOf(d.rest(d.From), rest)
		if arrived >= 0 && d.From+arrived >= reached {
			reached, inLive = d.From+arrived, isLive
		}
		return store.Named(path, err)
	})
	switch {
	case err != nil:
		return err
	case inLive:
		return r.appendFrom(d, reached, file)
	case reached == d.Size:
		return r.noteDelivered()
	case reached >= 0:
		if d.From, err = store.LinesBack(d.file, d.From, reached, 1); err != nil {
			return store.Named(d.file.Name(), err)
		}
	case !r.Read.SkipGap:
		return hint.Errorf("put the file back; or add --skip-gap to append all of that output, which may repeat lines",
			"%s: was changed or replaced while the output of batch %d was being appended", path, r.Batch)
	}
	_ = file.Close() // it holds the lock
	return r.appendAfresh(r.checkpoint, d, path)
}

// arrivedOf returns how many bytes of want are at the start of got, or -1 if got differs from it.
func arrivedOf(want, got io.Reader) (arrived int64, err error) {
	wanted, found := make([]byte, record.BlockSize), make([]byte, record.BlockSize)
	for {
		n, err := io.ReadFull(want, wanted)
		if n == 0 {
			return arrived, unlessEOF(err)
		}
		m, err := io.ReadFull(got, found[:n])
		if !bytes.Equal(wanted[:m], found[:m]) {
			return -1, nil
		}
		arrived += int64(m)
		if m < n {
			return arrived, unlessEOF(err)
		}
	}
}

func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}
