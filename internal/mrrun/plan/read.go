package plan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"mrtools/internal/codec"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/protocol"
	"mrtools/internal/pipe"
	"mrtools/internal/source"
	"mrtools/internal/store"
	"mrtools/internal/temp"
)

// Stamp returns that of the file at path, or the zero Stamp.
func Stamp(path string) job.Stamp {
	var stat unix.Stat_t
	if path == source.Stdin && unix.Fstat(0, &stat) != nil || path != source.Stdin && unix.Stat(path, &stat) != nil {
		return job.Stamp{}
	}
	return job.Stamp{Inode: stat.Ino, Size: stat.Size, Modified: stat.Mtim.Nano(), Changed: stat.Ctim.Nano()}
}

// Reachable reports whether a host can do without the driver: the piece is its own, or an object, or it sees the very
// file that the driver planned, as over NFS.
func Reachable(piece job.Piece) bool {
	return piece.Host != "" || piece.Object != nil || piece.Path != "" && Stamp(piece.Path) == piece.Stamp
}

// openPlanned opens a file that is still what was planned, but for lines added since.
func openPlanned(piece job.Piece) (*os.File, error) {
	file, err := os.Open(piece.Path)
	if err != nil {
		return nil, store.Named(piece.Name, err)
	}
	was, now := piece.Stamp, Stamp(piece.Path)
	isReplaced := now.Inode != was.Inode && was.Inode != 0
	isRewritten := now.Size == was.Size && now.Modified != was.Modified
	if isReplaced || isRewritten || now.Size < was.Size {
		_ = file.Close()
		return nil, store.Named(piece.Name, &job.Fault{Message: "the file changed while the job was running", Final: true})
	}
	return file, nil
}

func (e *entry) file() (file *os.File, release func(), err error) {
	if e.open != nil {
		return e.open, func() {}, nil
	} else if e.Mark != 0 {
		return openLog(e.Piece)
	}
	file, err = openPlanned(e.Piece)
	return file, func() { _ = file.Close() }, err
}

// reader returns a way to read an input from any offset on.
func (e *entry) reader() (from func(offset int64) io.Reader, release func(), err error) {
	var content io.ReaderAt
	release = func() {}
	switch {
	case e.stream != nil:
		return e.stream.from, release, nil
	case e.Object != nil:
		content = e.Object
	default:
		content, release, err = e.file()
	}
	return func(offset int64) io.Reader { return io.NewSectionReader(content, offset, max(0, e.Stamp.Size-offset)) }, release, err
}

// MayNeedMrcat reports whether an input is compressed in a way that only mrcat reads, or may be.
// It waits for the start of a first pipe.
func (p *Plan) MayNeedMrcat() bool {
	return slices.ContainsFunc(p.inputs, func(e *entry) bool {
		if e.Host != "" || e.unwanted || e.stream != nil && e.File > 0 {
			return e.stream != nil // a host asks for mrcat when it lists its files
		}
		from, release, err := e.reader()
		if err != nil {
			return false
		}
		defer release()
		head, _ := io.ReadAll(io.LimitReader(from(0), codec.HeadSize)) // a failure is met again
		return codec.MayNeedMrcat(e.Name, head)
	})
}

// ReadPiece passes the stored bytes of a piece to use. They come from open, or from the piece's path
// if that is nil.
func ReadPiece(piece job.Piece, open *os.File, use func(io.Reader) error) error {
	if piece.Object != nil {
		content, err := piece.Object.Open(piece.From, piece.To)
		if err != nil {
			return store.Named(piece.Name, err)
		}
		defer content.Close()
		return use(content)
	}
	if piece.Mark != 0 {
		return readLog(piece, use)
	}
	file, release, err := (&entry{Piece: piece, open: open}).file()
	if err != nil {
		return err
	}
	defer release()
	return use(&pipe.Section{File: file, From: piece.From, To: piece.To})
}

// Copy writes some bytes of one of the driver's inputs to w.
func (p *Plan) Copy(r protocol.Range, w io.Writer) error {
	if r.File < 0 || r.File >= len(p.inputs) || p.inputs[r.File].Host != "" || r.From < 0 || r.To < r.From {
		return errors.New("no such input")
	}
	piece := p.inputs[r.File].Piece
	piece.From, piece.To = r.From, r.To
	return ReadPiece(piece, p.inputs[r.File].open, pipe.CopyTo(w))
}

// Release gives back the space of a task's piped input, which will not be read again.
func (p *Plan) Release(task *job.Task) {
	for _, piece := range task.Pieces {
		if piece.Descriptor != 0 && p.inputs[piece.File].stream != nil {
			temp.Discard(p.inputs[piece.File].open, piece.From, piece.To-piece.From)
		}
	}
}

// Describe returns a fault's message, with the file and line that it is about.
func (p *Plan) Describe(fault *job.Fault) string {
	if fault.Place == nil {
		return fault.Message
	}
	return p.Where(fault.Place) + ": " + fault.Message
}

// Where names a place by its file and line.
func (p *Plan) Where(place *job.Place) string {
	if piece := place.Piece; piece != nil && piece.Host == "" {
		Locate(place, p.inputs[piece.File].open)
	}
	if place.Piece != nil {
		return fmt.Sprintf("%s: line %d from byte %d", place.Name, place.Line, place.Piece.From)
	}
	return fmt.Sprintf("%s:%d", place.Name, place.Line)
}

// Locate has a place, which may be nil, count the lines before its piece, if it can read them as ReadPiece does.
func Locate(place *job.Place, open *os.File) {
	const mostDownloaded = 4 << 30
	if place == nil || place.Piece == nil || place.Piece.Object != nil && place.Piece.From > mostDownloaded {
		return
	}
	before := *place.Piece
	before.From, before.To = 0, before.From
	lines := 0
	if ReadPiece(before, open, pipe.CopyTo(pipe.Tap(func(p []byte) { lines += bytes.Count(p, []byte("\n")) }))) == nil {
		place.Line, place.Piece = place.Line+int64(lines), nil
	}
}
