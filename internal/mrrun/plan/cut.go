package plan

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"strings"
	"sync/atomic"

	"mrtools/internal/format"
	"mrtools/internal/input"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/record"
	"mrtools/internal/sealed"
	"mrtools/internal/source"
	"mrtools/internal/store"
)

// cutter finds the splits of one input. They depend on nothing but the bytes of the inputs, so a file and a pipe are cut alike.
type cutter struct {
	job.Cut
	name    string
	from    func(offset int64) io.Reader // gives the stored bytes
	unread  atomic.Pointer[error]        // a failure to get them
	planned int64                        // bytes of earlier inputs

	start            *input.Start
	lines            *bufio.Reader
	offset           int64       // of lines
	count            int64       // lines before offset, if all have been read
	open             format.Open // the records that offset is within
	followsBackslash bool

	isDirected bool        // the input is a W3C log
	directive  sealed.Text // the last before offset
}

type watchedReader struct {
	io.Reader
	failure *atomic.Pointer[error]
}

func (r watchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		r.failure.Store(&err)
	}
	return n, err
}

// mark returns where the split that starts at an offset should end.
func (c *cutter) mark(offset int64) int64 {
	const smallest = 64 << 10
	if !c.Grows {
		return (offset/c.Block + 1) * c.Block
	}
	// So the number of splits and their size grow alike: 1 MB makes 4, 40 MB make 25, and 1 GB makes 128.
	return offset + min(c.Block, smallest+int64(2*math.Sqrt(smallest*float64(c.planned+offset))))
}

// begin reads the start of the input, and returns its Head. If the input can be cut, the cutter is then past
// the header. What is wrong with an input is left for its task to find, and to say.
func (c *cutter) begin() (head []byte) {
	options := c.Input
	// Most readers of such files take quotes as CSV does, and a cut that is passed over does no harm to the others.
	if options.From == "" && c.Grows && (strings.HasSuffix(c.name, ".csv") || options.Format.Separator == ',') {
		options.Options, options.Format = format.Quoted(), record.TSV
	}
	if named := (format.Options{From: format.OfText(c.name)}); options.From == "" && named.Reads().Nests {
		// A tool may take the format from the name, and then a document must come to it whole.
		if start, err := input.ReadStart(c.name, c.from(0), input.Options{Options: named, Format: record.TSV}); err == nil && !start.Verbatim && start.Head != nil {
			return start.Head
		}
	}
	start, err := input.ReadStart(c.name, c.from(0), options)
	if err == nil && start.Verbatim {
		c.start, c.offset, c.count = start, start.Records, start.Origin.Skipped
		c.isDirected = record.LastDirective(start.Head) != nil // whatever the options say, a command may read it so
		size := 2 * shortHead                                  // each read of an object is a request
		if c.scans() {
			size = record.BlockSize
		}
		c.lines = bufio.NewReaderSize(c.from(c.offset), size)
		return shorten(start)
	}
	if err == nil && start.Head != nil { // of a document
		return start.Head
	}
	text, err := source.Decode(c.from(0), options.Decoding(c.name))
	if err != nil {
		return nil
	}
	defer text.Close()
	if start, err = input.ReadStart(c.name, text, options.Decoded()); err != nil {
		return nil
	}
	return shorten(start)
}

const shortHead = 4 << 10

// shorten ends a Head with the first record that starts past shortHead, since it travels with every task.
func shorten(start *input.Start) []byte {
	c := &cutter{start: start, offset: start.Records - start.Text, Cut: job.Cut{Numbered: true}}
	c.lines = bufio.NewReader(bytes.NewReader(start.Head[min(c.offset, int64(len(start.Head))):]))
	_, _, _ = c.next(shortHead) // at the end, there is no next either
	if end, _, err := c.next(c.offset); err == nil {
		return bytes.Clone(start.Head[:end])
	}
	return start.Head
}

func isBlank(line []byte) bool { return len(bytes.Trim(line, " \r\n")) == 0 }

// line reads a line. One that is too long for any tool ends the input, as far as cuts go.
func (c *cutter) line() (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		if len(line) > record.MaxLine {
			return nil, io.EOF
		}
		var more []byte
		more, err = c.lines.ReadSlice('\n')
		line = append(line, more...)
	}
	if err == nil {
		c.pass(line)
	}
	return line, err
}

func (c *cutter) pass(lines []byte) {
	c.offset += int64(len(lines))
	c.count += int64(bytes.Count(lines, []byte{'\n'}))
	c.followsBackslash = record.EndsInBackslash(lines)
	if c.start.LeftOpen != nil {
		c.open = c.start.LeftOpen(lines, c.open)
	}
	if c.isDirected {
		c.directive = cmp.Or(sealed.Text(record.LastDirective(lines)), c.directive)
	}
}

// scans reports whether all that comes before a cut must be read.
func (c *cutter) scans() bool { return c.start.LeftOpen != nil || c.isDirected || c.Numbered }

// next finds the first record that starts at or after mark, and how many lines come before it, if they are counted.
// A split cannot start at a blank line, at one with no LF, or after a backslash: how these are read depends on what comes before.
// If there is no such record, the error is io.EOF.
func (c *cutter) next(mark int64) (offset, before int64, err error) {
	if !c.scans() && c.offset < mark {
		c.offset = max(c.offset, mark-2) // to see how the line before ends
		c.lines.Reset(c.from(c.offset))
	}
	for {
		waiting, _ := c.lines.Peek(int(max(0, min(int64(c.lines.Buffered()), mark-c.offset))))
		if whole := bytes.LastIndexByte(waiting, '\n') + 1; whole > 0 {
			c.pass(waiting[:whole])
			_, _ = c.lines.Discard(whole) // they are buffered
		}
		starts := c.offset >= mark && c.open == 0 && !c.followsBackslash
		offset = c.offset
		if c.scans() {
			before = c.count
		}
		if line, err := c.line(); err != nil || starts && !isBlank(line) {
			return offset, before, err
		}
	}
}

// confine moves the cutter, and the first piece, to the start of the bytes that are needed.
func (c *cutter) confine(needed span, first *job.Piece) {
	if needed.from > 0 {
		c.offset = needed.from
		first.From = needed.from
		first.Offset = needed.from - c.start.Text
		c.lines.Reset(c.from(c.offset))
	}
}

// cut passes the pieces of an input to use. The first has a Head if it is not the only one, or if it may be the lead.
func (p *Plan) cut(e *entry, use func(job.Piece) error) error {
	c := &cutter{Cut: p.Spec.Cuts[e.kind], name: e.Name, planned: p.planned[e.kind]}
	if p.isParquet(e) {
		return c.cutParquet(e, use)
	}
	from, release, err := e.reader()
	if err != nil {
		return err
	}
	defer release()
	// The bytes of a pipe may be gone when a message needs them.
	c.from = func(offset int64) io.Reader { return watchedReader{from(offset), &c.unread} }
	c.Numbered = c.Numbered || e.stream != nil
	piece := e.Piece
	cuts := c.Block > 0 && e.part < 0 && (e.stream != nil || e.Stamp.Size > c.mark(0))
	if cuts || !p.hasLead[e.kind] || e.needed != nil {
		piece.Head = c.begin()
		if c.unread.Load() != nil { // the splits must not depend on luck
			return store.Named(e.Name, *c.unread.Load())
		}
	}
	if e.needed != nil && c.start != nil {
		c.confine(*e.needed, &piece)
	}
	cuts = cuts && c.start != nil && (e.Object == nil || !c.scans()) // an object is not downloaded to be cut
	for after := c.offset; cuts; after = piece.From {
		end, before, err := c.next(c.mark(after))
		if errors.Is(err, io.EOF) || e.needed != nil && end >= e.needed.to {
			break
		} else if err != nil {
			return store.Named(e.Name, err)
		}
		piece.To = end
		if err := use(piece); err != nil {
			return err
		}
		piece.From = end
		piece.Offset = end - c.start.Text
		piece.Line = before
		piece.Directive = c.directive
		if e.needed != nil && e.needed.from > 0 { // the lines before were not counted
			piece.Line = 0
		}
	}
	if piece.To, err = e.size(); err != nil {
		return store.Named(e.Name, err)
	}
	piece.Whole = piece.From == 0 && e.needed == nil
	return use(piece)
}
