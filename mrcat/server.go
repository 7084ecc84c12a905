package mrcat

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"mrtools/internal/codec"
	"mrtools/internal/delegate"
	"mrtools/mrcat/filter"
	"mrtools/mrcat/s3"
	"mrtools/mrcat/xlsx"
)

// server does the work that package delegate hands over.
type server struct {
	signals    context.Context // ends at a signal
	connecting sync.Mutex
	store      *s3.Store
}

// Serve takes calls from the tool that started this process, until that ends or a signal comes.
func Serve() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	return delegate.Serve(ctx, (&server{signals: ctx}).handle)
}

func (s *server) handle(ctx context.Context, c *delegate.Call) (reply delegate.Reply, err error) {
	switch c.Op {
	case delegate.OpCharacters:
		reply.Characters, err = filter.Characters(c.Format)
		return reply, err
	case delegate.OpTranscode:
		return reply, filter.Transcode(c.Out, c.In, c.Format)
	case delegate.OpDecompress:
		return reply, filter.Decompress(c.Out, c.In, codec.Codec(c.Format), c.Threads)
	case delegate.OpCompress:
		return reply, filter.Compress(c.Out, c.In, codec.Codec(c.Format))
	case delegate.OpReadSheet:
		return reply, xlsx.Read(c.Out, c.In, c.Sheet)
	case delegate.OpWriteSheet:
		return reply, xlsx.Write(c.Out, c.In, c.Sheet)
	case delegate.OpDirectory:
		defer s.removeStage(c.Stage)
	}
	store, err := s.connect(ctx)
	if err != nil {
		return reply, err
	}
	return handleObjects(ctx, store, c)
}

// removeStage is for a caller that was killed. After a signal to this process, the caller may still be at work there.
func (s *server) removeStage(dir string) {
	if s.signals.Err() == nil {
		_ = os.RemoveAll(dir)
	}
}

func handleObjects(ctx context.Context, store *s3.Store, c *delegate.Call) (reply delegate.Reply, err error) {
	switch c.Op {
	case delegate.OpStat:
		object, err := store.Stat(ctx, c.URL)
		return delegate.Reply{Objects: []delegate.Object{object}}, err
	case delegate.OpGlob:
		reply.Objects, err = store.Glob(ctx, c.URL)
		return reply, err
	case delegate.OpRead:
		return reply, store.Read(ctx, c.Out, c.Object, c.From, c.To)
	case delegate.OpUpload:
		return reply, upload(ctx, store, c)
	case delegate.OpDirectory:
		return reply, writeDirectory(ctx, store, c)
	}
	return reply, fmt.Errorf("mrcat knows no call %d", c.Op)
}

func upload(ctx context.Context, store *s3.Store, c *delegate.Call) error {
	if err := store.CheckWritable(ctx, c.URL); err != nil {
		return err
	}
	c.Ready(delegate.Reply{})
	return store.Upload(ctx, c.URL, c.In, func() error {
		_, err := c.AwaitCommit(ctx)
		return err
	})
}

func writeDirectory(ctx context.Context, store *s3.Store, c *delegate.Call) error {
	dir, err := store.CreateDirectory(ctx, c.URL)
	if err != nil {
		return err
	}
	c.Ready(delegate.Reply{Token: dir.Token})
	commit, err := c.AwaitCommit(ctx)
	if err != nil {
		dir.Abort(ctx)
		return err
	}
	return dir.Commit(ctx, commit.Manifest)
}

// connect keeps only a success, so that a retried task tries again.
func (s *server) connect(ctx context.Context) (_ *s3.Store, err error) {
	s.connecting.Lock()
	defer s.connecting.Unlock()
	if s.store == nil {
		s.store, err = s3.Connect(ctx)
	}
	return s.store, err
}
