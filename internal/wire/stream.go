package wire

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/yamux"
	"github.com/klauspost/compress/s2"

	"mrtools/internal/pipe"
	"mrtools/internal/record"
	"mrtools/internal/store"
)

// Stream is one request and its answer: messages, and transfers of data.
type Stream struct {
	ctx      context.Context
	cancel   context.CancelFunc
	raw      *yamux.Stream
	compress bool

	in      *bufio.Reader
	decoder *gob.Decoder

	mu      sync.Mutex // several channels may be written at once
	out     *bufio.Writer
	encoder *gob.Encoder
	sent    store.Summer
	packed  []byte

	plainUntil time.Time
}

func (l *Link) newStream(ctx context.Context, raw *yamux.Stream) *Stream {
	s := &Stream{raw: raw, compress: l.Remote.Load(), in: bufio.NewReader(raw), out: bufio.NewWriter(raw)}
	s.decoder, s.encoder = gob.NewDecoder(s.in), gob.NewEncoder(s.out)
	s.ctx, s.cancel = context.WithCancel(ctx)
	context.AfterFunc(s.ctx, func() {
		_ = raw.SetDeadline(time.Unix(1, 0)) // wakes whoever waits on it
		_ = raw.Close()
	})
	return s
}

// Context ends when either side is done with the stream.
func (s *Stream) Context() context.Context { return s.ctx }

// Close ends the stream. On the caller's side, it also stops the handler.
func (s *Stream) Close() { s.cancel() }

// Flush sends what has been written.
func (s *Stream) Flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return broken(s.out.Flush())
}

// ErrBroken is in the chain of every failure of a stream itself, as opposed to what it carries.
var ErrBroken = errors.New("the connection broke")

func broken(err error) error {
	if err == nil {
		return nil
	}
	return ErrBroken
}

// Send sends a message.
func Send[Message any](s *Stream, message Message) error {
	if err := s.encoder.Encode(message); err != nil {
		return broken(err)
	}
	return s.Flush()
}

// Receive waits for a message.
func Receive[Message any](s *Stream) (message Message, err error) {
	err = s.decoder.Decode(&message)
	return message, broken(err)
}

// Channel tells apart the kinds of data in one transfer.
type Channel uint8

// Data is the channel that every transfer has.
const Data Channel = 0

// frame announces Size bytes, or ends a transfer. Without the end, a crashed sender would look
// like one that had no more to say.
type frame struct {
	Channel Channel
	Size    int
	Packed  bool

	End     uint32 // 0, or endMark
	Sum     store.Summer
	Failure *Failure
}

// endMark is more than a flag, so that one damaged byte cannot make a first frame an empty transfer.
const endMark = 0x656e6421

// Writer returns a writer on a channel of the current transfer.
func (s *Stream) Writer(channel Channel) io.Writer { return channelWriter{s, channel} }

type channelWriter struct {
	*Stream
	channel Channel
}

func (w channelWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for data := range slices.Chunk(p, record.BlockSize) {
		_, _ = w.sent.Write(data)
		head := frame{Channel: w.channel}
		if w.compress && len(data) > 256 && time.Now().After(w.plainUntil) {
			data, head.Packed = w.pack(data), true
		}
		head.Size = len(data)
		_ = w.encoder.Encode(head) // the buffer keeps the error
		if _, err := w.out.Write(data); err != nil {
			return 0, broken(err)
		}
	}
	return len(p), nil
}

// pack compresses a block. Data that does not shrink to half is worth that only on a slow link. So packing then
// rests for a moment, in which a fast link carries many blocks, and a slow one not even this one.
func (s *Stream) pack(data []byte) []byte {
	const rest = 2 * time.Millisecond
	s.packed = s2.Encode(s.packed[:cap(s.packed)], data) //nolint:staticcheck // it is kept up, and its successor would be one more library
	if len(s.packed) > len(data)/2 {
		s.plainUntil = time.Now().Add(rest)
	}
	return s.packed
}

// End ends a transfer. A failure, if not nil, is what the receiver gets.
func (s *Stream) End(failure error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	end := frame{End: endMark, Sum: s.sent, Failure: failureOf(failure)}
	s.sent = store.Summer{}
	_ = s.encoder.Encode(end) // the buffer keeps the error
}

// Transfer sends all of r as one transfer, and reports whether that worked.
func (s *Stream) Transfer(r io.Reader) bool {
	err := pipe.Copy(s.Writer(Data), r)
	s.End(err)
	return err == nil
}

type scratch struct{ stored, plain []byte }

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Drain copies one transfer to the writers of its channels, and checks that it is whole.
func (s *Stream) Drain(channels ...io.Writer) error {
	buffers, _ := scratches.Get().(*scratch)
	defer scratches.Put(buffers)
	var received store.Summer
	for {
		head, err := Receive[frame](s)
		switch {
		case err != nil:
			return err
		case head.Failure != nil:
			return head.Failure.err()
		case head.End == endMark && head.Sum == received:
			return nil
		case head.End != 0, int(head.Channel) >= len(channels), uint(head.Size) > 2*record.BlockSize:
			return ErrBroken
		}
		data, err := buffers.read(s.in, head)
		if err != nil {
			return broken(err)
		}
		_, _ = received.Write(data)
		if _, err := channels[head.Channel].Write(data); err != nil {
			return err
		}
	}
}

func (b *scratch) read(in io.Reader, head frame) (data []byte, err error) {
	b.stored = slices.Grow(b.stored[:0], head.Size)[:head.Size]
	if _, err := io.ReadFull(in, b.stored); err != nil || !head.Packed {
		return b.stored, err
	}
	if size, err := s2.DecodedLen(b.stored); err != nil || size > record.BlockSize {
		return nil, ErrBroken
	}
	b.plain, err = s2.Decode(b.plain, b.stored)
	return b.plain, err
}

// Relay passes on all that comes on another stream, as it is, until either ends.
func (s *Stream) Relay(from *Stream) {
	_, _ = io.CopyBuffer(s.raw, from.raw, make([]byte, record.BlockSize)) // the receiver notices what is missing
}
