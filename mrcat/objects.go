package mrcat

import (
	"bytes"
	"context"
	"io"
	"sync"

	"mrtools/internal/delegate"
	"mrtools/mrcat/s3"
)

// objectReader reads a Parquet file by ranges.
type objectReader struct {
	ctx    context.Context
	store  *s3.Store
	object delegate.Object
	tails  *tails
}

func (r objectReader) ReadAt(p []byte, offset int64) (int, error) {
	rest := r.object.Size - offset
	if int64(len(p)) > rest {
		return 0, io.EOF
	} else if tail := r.tails.get(r.object); rest <= int64(len(tail)) {
		return copy(p, tail[int64(len(tail))-rest:]), nil
	}
	if err := r.store.ReadAt(r.ctx, r.object, p, offset); err != nil {
		return 0, err
	}
	if int64(len(p)) == rest {
		r.tails.put(r.object, p)
	}
	return len(p), nil
}

// tails keeps the ends of the latest objects. A caller asks for the footer and then for the rows, and a small file is all end.
type tails struct {
	mu   sync.Mutex
	kept map[delegate.Object][]byte
}

func (t *tails) get(object delegate.Object) []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.kept[object]
}

func (t *tails) put(object delegate.Object, tail []byte) {
	const most = 64
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.kept == nil || len(t.kept) == most {
		t.kept = map[delegate.Object][]byte{}
	}
	t.kept[object] = bytes.Clone(tail)
}
