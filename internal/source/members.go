package source

import (
	"bytes"
	"context"
	"errors"
	"io"

	"mrtools/internal/codec"
	"mrtools/internal/memory"
)

// MemberCost bounds the memory of each thread that decompresses members: two pieces, their chunks and windows.
const MemberCost = 8 * memory.MiB

const (
	leastPiece  = 128 * memory.KiB
	mostPiece   = codec.MemberSize * 5 / 4 // room for a member that did not shrink
	pieceChunks = 8
)

// memberReader decompresses the members of a stream side by side: those that these tools write, and BGZF's.
//
// A member does not say where it ends, so the stream is cut into pieces where the first member's mark appears
// again. That is a guess, but a piece that starts with a member and decodes to its last byte proves that the next
// starts with one too. From the first piece that fails, or cannot be cut, one decoder takes over. So the content
// and the errors are always those of one decoder.
type memberReader struct {
	ctx      context.Context
	codec    codec.Codec
	mark     []byte
	decoding Decoding

	stream io.Reader
	uncut  []byte // read from stream, and in no piece yet
	spare  []byte
	ended  bool // no more pieces will be cut

	pieces    []piece
	passed    int64 // of the first piece's content
	piecesCtx context.Context
	endPieces func()

	rest io.Reader // the one decoder
}

type piece struct {
	members []byte
	content *aheadReader
}

func newMemberReader(ctx context.Context, c codec.Codec, stream io.Reader, mark []byte, d Decoding) *memberReader {
	r := &memberReader{ctx: ctx, codec: c, mark: mark, decoding: d, stream: stream}
	r.piecesCtx, r.endPieces = context.WithCancel(ctx)
	return r
}

func (r *memberReader) Read(p []byte) (int, error) {
	for r.rest == nil {
		for !r.ended && len(r.pieces) < 2*r.decoding.Threads {
			r.cut()
		}
		if len(r.pieces) == 0 {
			r.takeOver()
			break
		}
		n, err := r.pieces[0].content.Read(p)
		r.passed += int64(n)
		switch {
		case errors.Is(err, io.EOF):
			r.spare, r.pieces, r.passed = r.pieces[0].members, r.pieces[1:], 0
		case err != nil:
			r.takeOver()
		}
		if n > 0 {
			return n, nil
		}
	}
	if r.passed > 0 {
		if _, err := io.CopyN(io.Discard, r.rest, r.passed); err != nil {
			return 0, err
		}
		r.passed = 0
	}
	return r.rest.Read(p)
}

// cut starts to decompress the next piece, if there is one. The last member is left to the one decoder.
func (r *memberReader) cut() {
	const step = 64 * memory.KiB
	if cap(r.uncut) < mostPiece+step { // what is not touched costs nothing
		r.uncut = append(make([]byte, 0, mostPiece+step), r.uncut...)
	}
	for searched := leastPiece; len(r.uncut) < mostPiece; {
		n, err := r.stream.Read(r.uncut[len(r.uncut):][:step])
		r.uncut = r.uncut[:len(r.uncut)+n]
		if err != nil {
			r.stream = failedReader{err}
			break
		}
		if i := bytes.Index(r.uncut[min(searched, len(r.uncut)):], r.mark); i >= 0 {
			members := r.uncut[:searched+i]
			r.uncut, r.spare = append(r.spare[:0], r.uncut[len(members):]...), nil
			content := readAhead(r.piecesCtx, &decompressor{codec: r.codec, members: members}, pieceChunks, false)
			r.pieces = append(r.pieces, piece{members, content})
			return
		}
		searched = max(searched, len(r.uncut)-len(r.mark))
	}
	r.ended = true
}

// takeOver gives the pieces, and all that follows them, to one decoder.
func (r *memberReader) takeOver() {
	r.endPieces()
	var parts []io.Reader
	for _, p := range r.pieces {
		parts = append(parts, bytes.NewReader(p.members))
	}
	stream := io.MultiReader(append(parts, bytes.NewReader(r.uncut), r.stream)...)
	r.pieces, r.uncut, r.spare = nil, nil, nil
	r.rest = readAhead(r.ctx, &decompressor{codec: r.codec, compressed: stream}, r.decoding.Ahead, false)
}

// failedReader repeats the error that ended a stream.
type failedReader struct{ err error }

func (f failedReader) Read([]byte) (int, error) { return 0, f.err }
