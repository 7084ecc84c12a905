package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"mrtools/internal/delegate"
	"mrtools/internal/memory"
	"mrtools/internal/pipe"
)

// rangeSize is the size of a range that is read, and of an upload's first parts.
const rangeSize = 8 << 20

var ranges = sync.Pool{New: func() any { return (*[rangeSize]byte)(memory.NewHuge(rangeSize)) }}

func newBuffer(size int64) []byte {
	if size <= rangeSize/2 || size > rangeSize {
		return make([]byte, size)
	}
	buffer, _ := ranges.Get().(*[rangeSize]byte)
	return buffer[:size]
}

func recycle(buffer []byte) {
	if cap(buffer) == rangeSize {
		ranges.Put((*[rangeSize]byte)(buffer[:rangeSize]))
	}
}

// Stat finds the current version of an object that can be read.
func (s *Store) Stat(ctx context.Context, url string) (delegate.Object, error) {
	at := parse(url)
	if at.key == "" || strings.HasSuffix(at.key, "/") {
		return delegate.Object{}, &refusal{http.StatusNotFound, "no such object"}
	}
	head, err := send(ctx, s, at, func(o option) (*sdk.HeadObjectOutput, error) {
		return s.client.HeadObject(ctx, &sdk.HeadObjectInput{Bucket: &at.bucket, Key: &at.key}, o)
	})
	if err != nil {
		return delegate.Object{}, err
	}
	isRestored := strings.Contains(aws.ToString(head.Restore), `ongoing-request="false"`)
	if (isArchive(string(head.StorageClass)) || head.ArchiveStatus != "") && !isRestored {
		return delegate.Object{}, errArchived
	}
	return delegate.Object{URL: url, Size: aws.ToInt64(head.ContentLength), ETag: aws.ToString(head.ETag)}, nil
}

// isArchive reports whether the objects of a storage class must be restored before they can be read.
func isArchive(class string) bool { return class == "GLACIER" || class == "DEEP_ARCHIVE" }

type fetch struct {
	data []byte
	done chan error
}

// Read writes an object's bytes from one offset up to another. It fetches further ahead as they are taken,
// so a look at the start costs little. No range spans two parts of the usual size, which can double a server's work.
func (s *Store) Read(ctx context.Context, out io.Writer, object delegate.Object, from, to int64) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s.readers.Add(1)
	defer s.readers.Add(-1)
	var ahead []fetch
	for taken := 0; from < to || len(ahead) > 0; taken++ {
		count, size := s.share(taken)
		for from < to && len(ahead) < count {
			f := fetch{newBuffer(min(size, to-from, rangeSize-from%rangeSize)), make(chan error, 1)}
			offset := from
			go func() { f.done <- s.ReadAt(ctx, object, f.data, offset) }()
			ahead, from = append(ahead, f), from+int64(len(f.data))
		}
		if err := <-ahead[0].done; err != nil {
			return err
		}
		if err := writeRange(out, ahead[0].data); err != nil {
			return err
		}
		recycle(ahead[0].data)
		ahead = ahead[1:]
	}
	return nil
}

// writeRange copies only the last pipeful, after which data is free again.
func writeRange(out io.Writer, data []byte) error {
	lent := max(0, len(data)-pipe.Capacity(out))
	err := pipe.Lend(out, data[:lent])
	if err == nil {
		_, err = out.Write(data[lent:])
	}
	return err
}

// share returns how many ranges a reader may fetch ahead, and their size. All readers share the memory of
// mostRequests ranges, as when a merge reads hundreds of parts.
func (s *Store) share(taken int) (count int, size int64) {
	const first, least = rangeSize / 8, 256 << 10
	room := mostRequests * rangeSize / int64(s.readers.Load())
	size = min(rangeSize, max(least, room/2))
	if taken == 0 {
		return 1, min(first, size)
	}
	return min(1+2*taken, mostRequests/2, max(2, int(room/size))), size
}

// ReadAt fills p from an offset. The SDK repeats only a request, so a body that breaks off is resumed here.
func (s *Store) ReadAt(ctx context.Context, object delegate.Object, p []byte, offset int64) error {
	for attempt := 1; len(p) > 0; attempt++ {
		body, err := s.get(ctx, object, offset, offset+int64(len(p))-1)
		if err != nil {
			return err
		}
		n, err := io.ReadFull(body, p)
		_ = body.Close()
		if err != nil && attempt >= s.attempts {
			return fmt.Errorf("the transfer was cut short: %v", err) //nolint:errorlint // it must not pass for an EOF
		}
		p, offset = p[n:], offset+int64(n)
	}
	return nil
}

func (s *Store) get(ctx context.Context, object delegate.Object, first, last int64) (io.ReadCloser, error) {
	at := parse(object.URL)
	got, err := send(ctx, s, at, func(o option) (*sdk.GetObjectOutput, error) {
		return s.client.GetObject(ctx, &sdk.GetObjectInput{
			Bucket: &at.bucket, Key: &at.key, IfMatch: &object.ETag, Range: new(fmt.Sprintf("bytes=%d-%d", first, last)),
		}, o)
	})
	switch statusOf(err) {
	case http.StatusNotFound, http.StatusPreconditionFailed, http.StatusRequestedRangeNotSatisfiable:
		return nil, errChanged
	}
	if err != nil {
		return nil, err
	}
	// A store or a proxy may ignore either condition.
	isWhole := got.ContentRange == nil && first == 0 && aws.ToInt64(got.ContentLength) == object.Size
	switch {
	case strings.Trim(aws.ToString(got.ETag), `"`) != strings.Trim(object.ETag, `"`):
		err = errChanged
	case !isWhole && aws.ToString(got.ContentRange) != fmt.Sprintf("bytes %d-%d/%d", first, last, object.Size):
		err = errors.New("the server sent other bytes than those asked for")
	default:
		return got.Body, nil
	}
	_ = got.Body.Close()
	return nil, err
}
