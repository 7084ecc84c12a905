package delegate

import (
	"errors"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"mrtools/internal/hint"
)

// Scheme starts the URL of an object.
const Scheme = "s3://"

// IsURL reports whether an operand is in an object store.
func IsURL(operand string) bool { return strings.HasPrefix(operand, Scheme) }

// CheckURL refuses a URL that cannot be used. It comes before any message that would repeat the URL.
func CheckURL(url string) error {
	bucket, _, _ := strings.Cut(strings.TrimPrefix(url, Scheme), "/")
	switch {
	case strings.ContainsAny(bucket, ":@"):
		return hint.Errorf("write s3://BUCKET/KEY, and set AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL",
			"an s3:// URL cannot hold credentials or a server's address")
	case bucket == "" || strings.ContainsAny(bucket, `*?[\`) || !utf8.ValidString(url):
		return hint.Errorf("write s3://BUCKET/KEY, in UTF-8, with any wildcards in KEY", "%s: not the URL of an object", url)
	}
	return nil
}

// Object is one version of an object. Reading it fails once another has taken its place.
type Object struct {
	URL  string
	Size int64
	ETag string
}

// IsDir reports whether Glob found a prefix of further keys, and not an object.
func (o Object) IsDir() bool { return strings.HasSuffix(o.URL, "/") }

// Stat finds an object. If there is none, the error is fs.ErrNotExist.
func Stat(url string) (Object, error) {
	objects, err := find(OpStat, url)
	if err != nil {
		return Object{}, err
	}
	return objects[0], nil
}

// Glob lists what matches a pattern, in the order of the keys. As in a shell, a wildcard matches neither
// a slash nor a hidden name, but ** stands for any number of directories. Parts that no manifest lists are left out.
func Glob(pattern string) ([]Object, error) { return find(OpGlob, pattern) }

func find(op Op, url string) ([]Object, error) {
	if err := CheckURL(url); err != nil {
		return nil, err
	}
	reply, err := ask(Request{Op: op, URL: url}, nil)
	return reply.Objects, named(url, err)
}

// Open returns the bytes from one offset up to another. They are fetched ahead, side by side.
func (o Object) Open(from, to int64) (io.ReadCloser, error) {
	return openStream(Request{Op: OpRead, Object: o, From: from, To: to}, nil)
}

// ReadAt costs a request, so it suits a look at a few places.
func (o Object) ReadAt(p []byte, offset int64) (int, error) {
	if offset >= o.Size {
		return 0, io.EOF
	}
	size := min(int64(len(p)), o.Size-offset)
	content, err := o.Open(offset, offset+size)
	if err != nil {
		return 0, err
	}
	defer content.Close()
	n, err := io.ReadFull(content, p[:size])
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

// named words an error as the system words one of a file, so that callers can treat both alike.
func named(url string, err error) error {
	if _, isNamed := errors.AsType[*fs.PathError](err); err == nil || isNamed {
		return err
	}
	return &fs.PathError{Op: "object", Path: url, Err: err}
}
