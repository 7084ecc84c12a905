package mrtail

import (
	"bytes"
	"fmt"
	"time"

	"mrtools/internal/input"
	"mrtools/internal/record"
	"mrtools/internal/sealed"
	"mrtools/mrtail/follow"
)

// sink takes whole records, piece by piece.
type sink interface {
	Header(*record.Origin) error
	Begin(piece) error
	Lines([]byte) error
}

// piece is a run of one file's lines, with what a tool needs to read them as it would in the whole file.
type piece struct {
	Source   sealed.Text `json:"source"`
	File     sealed.Text `json:"file"`
	Offset   int64       `json:"offset,omitempty"`
	Line     int64       `json:"line,omitempty"` // how many come before it, or unknownLine
	Modified time.Time   `json:"modified"`
	Header   sealed.Text `json:"header,omitempty"`
	Title    int64       `json:"title,omitempty"`  // how many of the file's first lines mrtail leaves out
	Head     []byte      `json:"head,omitempty"`   // the first lines after those
	Marked   bool        `json:"marked,omitempty"` // a byte order mark has settled its encoding

	Directive sealed.Text `json:"directive,omitempty"` // as in a Shape

	Size int64 `json:"size,omitempty"` // in the batch
	Open bool  `json:"open,omitempty"` // its last record may go on in the next batch
}

const unknownLine = -1

// smallHead is about how much of a file's start is kept where many are, or for long.
const smallHead = 2048

// pieceOf reads a head of about headSize bytes, or none if that is 0.
func pieceOf(p follow.Piece, headSize int) (piece, error) {
	made := piece{
		Source: sealed.Text(p.Source), File: sealed.Text(p.File),
		Offset: p.Offset, Line: p.Line, Modified: p.Modified.UTC(), Title: p.Title, Marked: p.Marked,
	}
	if p.Header != nil {
		made.Header = sealed.Text(p.Header.HeaderLine)
	}
	for read := -1; headSize > 0 && len(made.Head) == 0; headSize *= 2 {
		head, err := p.Head(headSize)
		if err != nil || len(head) == read && headSize > input.HeadSize {
			return made, err
		}
		records, _ := follow.AfterLines(head, p.Title)
		made.Head, read = bytes.Clone(records), len(head)
	}
	return made, nil
}

// shortened returns the first lines of a head: smallHead bytes, and more until one is not blank.
func shortened(head []byte) []byte {
	size, blank := 0, true
	for line := range bytes.Lines(head) {
		if size >= smallHead && !blank {
			break
		}
		size, blank = size+len(line), blank && len(bytes.TrimSpace(line)) == 0
	}
	return head[:size]
}

// shape describes the piece as the command gets it: with mrtail's title left out, and its lines rewritten.
func (p piece) shape(w *rewriter) input.Shape {
	shape := input.Shape{Name: p.File, Size: p.Size, Decoded: true, Unconverted: !p.Marked, Line: p.Line, Open: p.Open, Directive: p.Directive}
	var header []byte
	if p.Header != "" {
		header = w.header([]byte(p.Header))
	}
	if p.Line == 0 && header == nil && w.isIdle() { // all that is known of the file is in the piece
		return shape
	}
	shape.Head = append(bytes.Clone(header), w.rewrite(p.Source, p.Head)...)
	shape.Offset = int64(len(shape.Head)) + 1
	if rest, passed := follow.AfterLines(p.Head, max(p.Line-p.Title, 0)); passed == p.Line-p.Title {
		shape.Offset = int64(len(header) + len(w.rewrite(p.Source, p.Head[:len(p.Head)-len(rest)])))
	}
	switch {
	case p.Line == unknownLine:
		shape.Name, shape.Line = sealed.Text(fmt.Sprintf("%s (after byte %d)", p.File, p.Offset)), 0
	case w.starts != nil:
		shape.Name, shape.Line = sealed.Text(fmt.Sprintf("%s (records after line %d)", p.File, p.Line)), 0
	}
	return shape
}

func countLines(lines []byte) int64 { return int64(bytes.Count(lines, []byte{'\n'})) }
