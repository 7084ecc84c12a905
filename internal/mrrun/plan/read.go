package plan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/spool"
	"mrtools/internal/mrrun/wire"
	"mrtools/internal/pipe"
	"mrtools/internal/store"
	"mrtools/internal/temp"
)

func stampOf(stat *unix.Stat_t, err error) (stamp job.Stamp, regular bool, _ error) {
	stamp = job.Stamp{Inode: stat.Ino, Size: stat.Size, Modified: stat.Mtim.Nano(), Changed: stat.Ctim.Nano()}
	return stamp, stat.Mode&unix.S_IFMT == unix.S_IFREG, err
}

func stampPath(path string) (stamp job.Stamp, regular bool, err error) {
	var stat unix.Stat_t
	return stampOf(&stat, unix.Stat(path, &stat))
}

func stampFile(file *os.File) (stamp job.Stamp, regular bool, err error) {
	var stat unix.Stat_t
	return stampOf(&stat, unix.Fstat(int(file.Fd()), &stat))
}

// Shared reports whether this host sees the very file that the driver planned, as over NFS.
func Shared(piece job.Piece) bool {
	stamp, regular, err := stampPath(piece.Path)
	return err == nil && regular && stamp == piece.Stamp
}

// openPlanned opens a file that is still what was planned, but for lines added since.
func openPlanned(piece job.Piece) (*os.File, error) {
	file, err := os.Open(piece.Path)
	if err != nil {
		return nil, store.Named(piece.Name, err)
	}
	now, _, err := stampFile(file)
	if was := piece.Stamp; err == nil && (now.Inode != was.Inode && was.Inode != 0 || now.Size < was.Size || now.Size == was.Size && now.Modified != was.Modified) {
		err = &job.Fault{Message: "the file changed while the job was running", Final: true}
	}
	if err != nil {
		_ = file.Close()
		return nil, store.Named(piece.Name, err)
	}
	return file, nil
}

func (s *source) file() (file *os.File, release func(), err error) {
	if s.open != nil {
		return s.open, func() {}, nil
	}
	file, err = openPlanned(s.Piece)
	return file, func() { _ = file.Close() }, err
}

// ReadPiece passes the stored bytes of a piece to use. They come from open, or from the piece's path
// if that is nil.
func ReadPiece(piece job.Piece, open *os.File, use func(io.Reader) error) error {
	file, release, err := (&source{Piece: piece, open: open}).file()
	if err != nil {
		return err
	}
	defer release()
	return use(&pipe.Section{File: file, From: piece.From, To: piece.To})
}

// Read passes some bytes of one of the driver's inputs to use.
func (p *Plan) Read(r wire.Range, use func(io.Reader) error) error {
	if r.File < 0 || r.File >= len(p.inputs) || p.inputs[r.File].Host != "" || r.From < 0 || r.To < r.From {
		return errors.New("no such input")
	}
	s := p.inputs[r.File]
	piece := s.Piece
	piece.From, piece.To = r.From, r.To
	return ReadPiece(piece, s.open, use)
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
	piece, line := fault.Place.Piece, fault.Place.Line
	if before, known := p.linesBefore(piece); known {
		return fmt.Sprintf("%s:%d: %s", piece.Name, before+line, fault.Message)
	}
	return fmt.Sprintf("%s: line %d from byte %d: %s", piece.Name, line, piece.From, fault.Message)
}

func (p *Plan) linesBefore(piece job.Piece) (lines int64, known bool) {
	if piece.From == 0 || piece.Host != "" {
		return 0, piece.From == 0
	}
	if stream := p.inputs[piece.File].stream; stream != nil {
		noted, _ := stream.linesBefore.Load(piece.From)
		lines, known = noted.(int64)
		return lines, known
	}
	err := p.Read(wire.Range{File: piece.File, To: piece.From}, func(r io.Reader) (err error) {
		lines, err = countLines(r)
		return err
	})
	return lines, err == nil
}

type lineCounter int64

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

func countLines(r io.Reader) (int64, error) {
	var lines lineCounter
	_, err := spool.Copy(&lines, r)
	return int64(lines), err
}
