package task

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/pipe"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/source"
	"mrtools/internal/store"
)

// input passes the stored bytes of a piece to use. A part is then checked against its manifest, however much of it use has read.
func (a *attempt) input(ctx context.Context, piece job.Piece, use func(io.Reader) error) error {
	a.result.Read += piece.To - piece.From
	if piece.Groups != nil { // the reader opens the file itself, once that is known to be unchanged
		piece.From, piece.To, piece.Part = 0, 0, nil
		if piece.Object != nil {
			return use(bytes.NewReader(nil))
		}
	}
	if piece.Part == nil || piece.Part.CRC32 == nil {
		return a.Input(ctx, piece, use)
	}
	return a.Input(ctx, piece, func(stored io.Reader) error {
		var summer store.Summer
		failure := use(io.TeeReader(stored, &summer))
		if err := pipe.Copy(&summer, stored); err != nil {
			return cmp.Or(failure, err)
		}
		if fault := job.FaultOf(piece.Part.Check(piece.Name, summer)); fault != nil {
			fault.Final = true
			return fault.Err()
		}
		return failure
	})
}

// pass writes a map's pieces as they are stored.
func (a *attempt) pass(ctx context.Context, s step) error { return a.passTo(ctx, s.stdout) }

func (a *attempt) passTo(ctx context.Context, out *os.File) error {
	for _, piece := range a.Pieces {
		err := a.input(ctx, piece, func(stored io.Reader) error {
			if section, ok := stored.(*pipe.Section); ok {
				return section.Splice(out)
			}
			return pipe.Copy(out, stored)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) storedShapes() (shapes []input.Shape) {
	if a.Lead != nil {
		shapes = append(shapes, *a.Lead)
	}
	for _, piece := range a.Pieces {
		shapes = append(shapes, piece.Shape())
	}
	return shapes
}

// withStored passes the stored bytes of all pieces to use, as one stream.
func (a *attempt) withStored(ctx context.Context, use func(io.Reader) error) error {
	if len(a.Pieces) == 1 {
		return a.input(ctx, a.Pieces[0], use)
	}
	return chain(ctx, []step{{run: a.pass}, {run: func(_ context.Context, s step) error { return use(s.stdin) }}})
}

// read writes the records of a map's pieces, under the input's header.
func (a *attempt) read(ctx context.Context, s job.Stage, out io.Writer) error {
	options := s.Input
	if piece := a.Pieces[0]; piece.Groups != nil && options.From == "" {
		return hint.Errorf("give mrrun --from parquet", "%s: only a tool that has the stdin of -m can read Parquet", piece.Name)
	}
	options.Witness = &a.witness
	return a.withStored(ctx, func(stored io.Reader) error {
		return a.withRecords(stored, a.storedShapes(), options, func(reader *input.Reader, origin *record.Origin) error {
			period, err := compileFilter(s.Filter, origin)
			if err != nil {
				return err
			}
			var header []byte
			if options.Header {
				header = origin.Heading()
			}
			a.mu.Lock()
			a.headerDue = header != nil || a.Size() > 0 && !options.Header
			a.skippedLines = origin.Skipped
			a.givenHeader = header
			a.mu.Unlock()
			if err := writeLine(out, header); err != nil {
				return err
			}
			write := sifted(sieve{period: period}, func(block *record.Block, _ *struct{}) error {
				if source.HoldsMark(block.Data) {
					a.fedMark.Store(true)
				}
				_, err := out.Write(block.Data)
				return err
			})
			return pipeline.Each(reader, a.threads(), func(block *record.Block) error { return write(block, nil) })
		})
	})
}

// sharesHead reports whether what read writes differs so little from what is stored that a tool may go by the input's Head.
func (a *attempt) sharesHead() bool {
	return a.Spec.Stages[a.Kind][0].SharesHead && len(a.Pieces) == 1 && a.Pieces[0].Partition == nil
}

// readShapes describes what read writes, for any of these tools that a script may start on it.
func (a *attempt) readShapes(s job.Stage) []input.Shape {
	shapes := a.storedShapes()
	last := &shapes[len(shapes)-1]
	last.Size, last.Decoded = input.ToEnd, last.Decoded || !s.Input.Raw
	if !a.sharesHead() {
		return []input.Shape{{Name: last.Name, Size: input.ToEnd, Decoded: last.Decoded, Changed: last.Changed}}
	}
	for i := range shapes {
		for shape, n := &shapes[i], 0; n < s.Input.Skip && len(shape.Head) > 0; n++ {
			size := bytes.IndexByte(shape.Head, '\n') + 1
			shape.Head, shape.Offset = shape.Head[size:], max(0, shape.Offset-int64(size))
		}
	}
	return shapes
}

// withRecords has use read a stream in this process, as a tool would that was told of its shapes.
func (a *attempt) withRecords(stream io.Reader, shapes []input.Shape, options input.Options, use func(*input.Reader, *record.Origin) error) error {
	var skips record.Skips
	options.Threads, options.TempDir = a.threads(), a.TempDir
	if a.Spec.SkipBad {
		options.Skips = &skips
	}
	reader := input.FromPieces(stream, shapes, options)
	defer reader.Close() //nolint:errcheck // it fails only for mapped files
	origin, err := reader.First()
	if err == nil {
		err = use(reader, origin)
	}
	a.note(reader.Pieces.Findings, skips.Count, a.placed(skips.First, false))
	return a.placed(err, false)
}

// note takes in what a reader has found.
func (a *attempt) note(findings input.Findings, skipped int64, first error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if findings.AnyRecord {
		a.result.Findings = findings
	}
	a.result.Skipped += skipped
	a.result.FirstSkipped = cmp.Or(a.result.FirstSkipped, job.FaultOf(first))
}

// placed turns a reader's error about a line into a fault that the user can find. afterRead says that the reader
// got what read wrote.
func (a *attempt) placed(err error, afterRead bool) error {
	at, ok := errors.AsType[*record.Error](err)
	if !ok {
		return err
	}
	fault := job.FaultOf(at.Err)
	if strings.HasPrefix(at.File, outputName) {
		fault.Message = fmt.Sprintf("line %d of %s: %s", at.Line, at.File, fault.Message)
		fault.Hint = hintForOutput(fault.Hint, strings.TrimPrefix(at.File, outputName))
	}
	if at.File == "" || strings.HasPrefix(at.File, outputName) {
		return fault.Err()
	}
	place := &job.Place{Name: at.File, Line: at.Line}
	fault.Place, fault.Final = place, true
	i := slices.IndexFunc(a.Pieces, func(p job.Piece) bool { return p.Name == at.File })
	if i < 0 {
		return fault.Err()
	}
	piece := &a.Pieces[i]
	if afterRead && a.Spec.Stages[a.Kind][0].Filter != "" { // the lines have lost their numbers
		fault.Message = fmt.Sprintf("%s: line %d of those that %s gave to -m: %s", at.File, at.Line, a.Name(), fault.Message)
		fault.Place = nil
		return fault.Err()
	} else if afterRead {
		at.InHead = a.unread(place, piece, at.InHead)
	}
	if !at.InHead {
		fault.Place = piece.Place(place.Line)
	}
	return fault.Err()
}

// hintForOutput says where a reader's remedy applies. mrrun's own options for reading would change only its input.
func hintForOutput(remedy, option string) string {
	names := func(options ...string) bool {
		return slices.ContainsFunc(options, func(name string) bool { return strings.Contains(remedy, name) })
	}
	if names("-H") {
		remedy += " (for a header that only " + option + " writes, -H is --map-header)"
	}
	if names("--pad", "--skip ", "--from", "--csv", "--comment", "--encoding") {
		remedy += " (end " + option + " with | mrmap, and give that the option)"
	}
	return remedy
}

// unread corrects a line for those that read has left out or repeated, and reports whether it is in the input's head.
func (a *attempt) unread(place *job.Place, piece *job.Piece, inHead bool) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	read := a.Spec.Stages[a.Kind][0]
	if read.Input.Header {
		place.Line--
	}
	if !a.sharesHead() {
		inHead = place.Line == 0
	}
	if inHead || piece.From == 0 {
		place.Line += a.skippedLines
	} else if !a.sharesHead() {
		place.Line += piece.Line
	}
	return inHead
}
