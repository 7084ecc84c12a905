package format

import (
	"bytes"
	"errors"
	"math/bits"
	"slices"

	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// csvConverter turns whole records of CSV into TSV. It changes the separators in place, marks the bytes to drop
// and those that need a picture, and then copies the rest.
type csvConverter struct {
	csvScanner
	returns, pictures, drops record.Bitmap
	data                     []byte
	table                    record.Table
	spaces                   []int // where spaces may start that belong to no value
}

// csvRecord is what has been found out about the record at hand.
type csvRecord struct {
	start, row int
	separators int
	stray      int // the offset of text that follows a closing quote, or 0
}

// convertRegular is the quick way, which most blocks can take.
func (c *csvConverter) convertRegular(in, out *record.Block) (done bool) {
	origin, start := in.Origin, len(out.Data)
	tsv, lines := record.AppendRegularCSV(out.Data, in.Data, origin.Delimiter)
	out.Data = tsv[:start]
	if lines == 0 {
		return false
	}
	if origin.Use.All && origin.IsNamed() { // else whoever picks fields from the rows checks their widths
		c.table.Index(tsv[start:], '\t', '\n')
		for row := range lines {
			if c.table.Width(row) > origin.Width() {
				return false
			}
		}
	}
	rows := slices.Grow(out.ParentRows, lines)[:len(out.ParentRows)+lines]
	for row := range lines {
		rows[len(out.ParentRows)+row] = uint32(row)
	}
	out.Data, out.ParentRows = tsv, rows
	return true
}

func (c *csvConverter) convert(in, out *record.Block) error {
	c.data, c.separator = in.Data, in.Origin.Delimiter
	c.scan(c.data, false)
	c.returns.Mark(c.data, '\r', '\r')
	c.pictures.Mark(c.data, '\t', '\t')
	c.drops = slices.Grow(c.drops[:0], len(c.quotes))[:len(c.quotes)]
	c.spaces = c.spaces[:0]
	end, err := c.markRecords(in, out)
	for _, quote := range c.spaced {
		c.drop(len(bytes.TrimRight(c.data[:quote], " ")), quote)
	}
	if in.Origin.Spaced {
		for at := range c.allSeparators() {
			c.spaces = append(c.spaces, at+1)
		}
	}
	for _, from := range c.spaces {
		c.drop(from, len(c.data)-len(bytes.TrimLeft(c.data[from:], " ")))
	}
	out.Data = c.appendKept(out.Data, end)
	return err
}

// markRecords returns the offset at which the good records end.
func (c *csvConverter) markRecords(in, out *record.Block) (int, error) {
	var r csvRecord
	var closedBefore uint64
	lines := 0 // before this chunk
	for i, inside := range c.inside {
		quotes := c.quotes[i]
		breaks := c.breaks[i]
		separators := c.separators[i] &^ inside
		closing := quotes &^ inside
		afterClosing := closing<<1 | closedBefore
		closedBefore = closing >> 63
		c.drops[i] = quotes &^ afterClosing
		c.pictures[i] = c.pictures[i]&^separators | breaks&inside | c.returns[i]
		chunk := (*[64]byte)(c.data[64*i : 64*i+64])
		for rest := separators; rest != 0; rest &= rest - 1 {
			chunk[bits.TrailingZeros64(rest)&63] = '\t'
		}
		for events := breaks&^inside | afterClosing&^(quotes|separators); events != 0; events &= events - 1 {
			at, upToHere := 64*i+bits.TrailingZeros64(events), events^(events-1)
			if c.data[at] != '\n' {
				next := len(c.data) - len(bytes.TrimLeft(c.data[at:], " "))
				if c.isSeparator(next) || bytes.TrimLeft(c.data[next:], "\r")[0] == '\n' {
					c.spaces = append(c.spaces, at)
				} else if r.stray == 0 {
					r.stray = at
				}
				continue
			}
			r.separators += bits.OnesCount64(separators & upToHere)
			separators &^= upToHere
			if err := c.endRecord(in, out, r, at); err != nil {
				return r.start, err
			}
			r = csvRecord{start: at + 1, row: lines + bits.OnesCount64(breaks&upToHere)}
		}
		r.separators += bits.OnesCount64(separators)
		lines += bits.OnesCount64(breaks)
	}
	return r.start, nil
}

// endRecord decides what becomes of the record that ends in the LF at the given offset.
func (c *csvConverter) endRecord(in, out *record.Block, r csvRecord, lineFeed int) error {
	end := lineFeed
	columns := in.Origin.Width()
	isTable := in.Origin.IsNamed()
	for end > r.start && c.data[end-1] == '\r' {
		end--
	}
	for ; isTable && r.separators >= columns && c.isSeparator(end-1); r.separators-- {
		end-- // spreadsheets save empty cells past the last column
	}
	var fault error
	switch text := c.data[r.start:end]; {
	case r.stray > 0:
		fault = strayText(c.data[r.stray:end])
	case isTable && r.separators >= columns:
		fault = in.Origin.TooWide(text, r.separators+1)
	case columns > 1 && r.separators == 0 && record.IsBlank(text): // a blank line
	case columns > 1 && isTable && r.separators == len(text): // only separators
	default:
		c.drop(end, lineFeed)
		out.ParentRows = append(out.ParentRows, uint32(r.row))
		return nil
	}
	c.drop(r.start, lineFeed+1)
	if fault != nil {
		return in.Reject(r.row, fault)
	}
	return nil
}

func strayText(text []byte) error {
	remedy := "a quote inside quotes must be doubled; else " + record.SkipBadRemedy
	if c := text[0]; c == ';' || c == ',' || c == '|' {
		remedy = "if that is the separator, use -t'" + string(c) + "'"
	} else if c == '\t' {
		remedy = `if that is the separator, use -t'\t'`
	}
	return hint.Errorf(remedy, "%s follows a closing quote", record.Excerpt(text))
}

var errOpenQuote = hint.With(errors.New("a quote is opened and never closed"), "a quote inside quotes must be doubled")

func (c *csvConverter) isSeparator(at int) bool { return c.separators[at>>6]>>(at&63)&1 != 0 }

func (c *csvConverter) drop(from, to int) {
	for at := from; at < to; at++ {
		c.drops[at>>6] |= 1 << (at & 63)
	}
}

// appendKept appends the bytes before end that are not to be dropped.
func (c *csvConverter) appendKept(out []byte, end int) []byte {
	out = slices.Grow(out, end+2*memory.Padding)
	for i := 0; 64*i < end; i++ {
		drops := c.drops[i]
		if c.pictures[i]&^drops == 0 && 64*i+64 <= end {
			out = appendChunk(out, c.data[64*i:64*i+128], drops)
			continue
		}
		for j, b := range c.data[64*i : min(64*i+64, end)] {
			if drops>>j&1 == 0 && c.pictures[i]>>j&1 == 0 {
				out = append(out, b)
			} else if drops>>j&1 == 0 {
				out = record.AppendByte(out, b)
			}
		}
		out = slices.Grow(out, max(0, end-64*i)+2*memory.Padding)
	}
	return out
}

// appendChunk appends 64 bytes less those in drops. At each of those it copies the rest again, one place
// nearer, in moves of a fixed size.
func appendChunk(out, chunk []byte, drops uint64) []byte {
	to := out[len(out) : len(out)+128]
	for at, dropped := 0, 0; ; drops &= drops - 1 {
		memory.Move32(to, at-dropped, chunk, at)
		memory.Move32(to, at-dropped+32, chunk, at+32)
		if drops == 0 {
			return out[:len(out)+64-dropped]
		}
		at, dropped = bits.TrailingZeros64(drops)+1, dropped+1
	}
}
