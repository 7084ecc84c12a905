package s3

import (
	"bytes"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"hash"
	"hash/crc32"
	"io"

	"mrtools/internal/store"
	"mrtools/internal/temp"
)

const mostParts = 10_000

// growingPartSize doubles late, so that most uploads need no temporary file, and yet the parts can add up to 5 TiB.
func growingPartSize(number int) int64 {
	const firstDoubling, partsOfASize, mostDoublings = 3960, 660, 9
	return rangeSize << min(max(0, number-firstDoubling+partsOfASize)/partsOfASize, mostDoublings)
}

// equalPartSize is for Cloudflare's R2, where all parts but the last must be of one size.
func equalPartSize(int) int64 { return 128 << 20 }

// A part is the body of one request. It is in memory, unless it is larger than rangeSize.
type part struct {
	*io.SectionReader
	release func()
}

// readPart takes up to size bytes. Fewer mean that the content has ended.
func readPart(content io.Reader, size int64) (part, error) {
	if size > rangeSize {
		return stagePart(content, size)
	}
	data := newBuffer(size)
	n, err := io.ReadFull(content, data)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return part{inMemory(data[:n]), func() { recycle(data) }}, err
}

func inMemory(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func stagePart(content io.Reader, size int64) (part, error) {
	file, err := temp.File(temp.DefaultDir())
	if err != nil {
		return part{}, err
	}
	release := func() { _ = file.Close() } // it has no name, and is of no more use
	out := &store.WatchedWriter{Writer: file}
	n, err := io.Copy(out, io.LimitReader(content, size))
	if out.Err != nil {
		err = temp.Error(temp.DefaultDir(), out.Err)
	}
	if err != nil {
		release()
	}
	return part{io.NewSectionReader(file, 0, n), release}, err
}

// checksums has the one that a bucket checks: an MD5, but in a directory bucket, which takes none, a CRC-32.
type checksums struct{ md5, crc32 *string }

func checksumsFor(at place, body *io.SectionReader) (sums checksums, err error) {
	if at.inDirectoryBucket() {
		sums.crc32, err = digest(crc32.NewIEEE(), body)
	} else {
		sums.md5, err = digest(md5.New(), body)
	}
	return sums, err
}

func digest(h hash.Hash, body *io.SectionReader) (*string, error) {
	_, err := io.Copy(h, io.NewSectionReader(body, 0, body.Size()))
	return new(base64.StdEncoding.EncodeToString(h.Sum(nil))), err
}
