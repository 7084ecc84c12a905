package source

import (
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mrtools/internal/codec"
)

// Decoding says how stored bytes are to become text.
type Decoding struct {
	Name       string // of the input
	Terminator byte   // of its lines
	Live       bool   // it may pause, so what has come cannot wait for more

	// Ahead is how many chunks of 256 KiB a goroutine may decompress before they are asked for.
	// With 0 there is no goroutine.
	Ahead int
}

// Text is the text of an input.
type Text struct {
	io.Reader
	Codec codec.Codec

	// Verbatim says that the text is the stored bytes themselves, from the offset Start on.
	Verbatim bool
	Start    int64

	stop func()
}

// Close frees the decoders. It leaves the stored bytes open.
func (t *Text) Close() {
	if t.stop != nil {
		t.stop()
	}
}

// Decode puts a decompressor and a UTF-16 decoder in front of stored bytes, as their first ones ask, and drops a
// byte order mark. It waits for those bytes, but not for more than a line, which may be all that a live stream has.
// Damage in compressed data is a *DamageError, here or from Read.
func Decode(stored io.Reader, d Decoding) (*Text, error) {
	start, err := peek(stored, d.Terminator)
	if err != nil {
		return nil, err
	}
	t := &Text{Codec: codec.Sniff(start.head), Verbatim: true}
	if t.Codec != codec.Plain {
		var content io.Reader
		content, t.stop = decompress(t.Codec, start, d)
		t.Verbatim = false
		if start, err = peek(content, d.Terminator); err != nil {
			t.Close()
			return nil, err
		}
	}
	t.Reader = start
	if rest, marked := bytes.CutPrefix(start.head, []byte("\xef\xbb\xbf")); marked {
		t.Start, start.head = int64(len(start.head)-len(rest)), rest
	} else if bytes.HasPrefix(start.head, []byte("\xff\xfe")) || bytes.HasPrefix(start.head, []byte("\xfe\xff")) {
		t.Reader, t.Verbatim = transform.NewReader(start, unicode.BOMOverride(transform.Nop)), false
	}
	return t, nil
}

// peeked is a stream whose first bytes have been read.
type peeked struct {
	head  []byte
	rest  io.Reader
	ended bool // rest is empty
}

func peek(stream io.Reader, terminator byte) (*peeked, error) {
	const size = 4 << 10
	p := &peeked{head: make([]byte, 0, size), rest: stream}
	for len(p.head) < codec.MagicSize && !p.ended && bytes.IndexByte(p.head, terminator) < 0 {
		n, err := stream.Read(p.head[len(p.head):size])
		p.head, p.ended = p.head[:len(p.head)+n], errors.Is(err, io.EOF)
		if err != nil && !p.ended {
			return nil, err
		}
	}
	return p, nil
}

func (p *peeked) Read(data []byte) (int, error) {
	if len(p.head) == 0 && !p.ended {
		return p.rest.Read(data)
	}
	n := copy(data, p.head)
	if p.head = p.head[n:]; len(p.head) == 0 && p.ended {
		return n, io.EOF
	}
	return n, nil
}
