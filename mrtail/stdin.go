package mrtail

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"slices"

	"mrtools/internal/caller"
	"mrtools/internal/input"
	"mrtools/internal/record"
	"mrtools/internal/store"
	"mrtools/internal/temp"
)

// keepsCRs reports whether a batch keeps the CRs at the ends of its lines, since one may be part of a CSV value. Every
// command gets the lines without them, and a tool may swap those for the batch.
func (c Config) keepsCRs() bool { return c.Command != "" && c.RecordStart == nil && !c.Read.Input.Raw }

// callOf returns the stdin of a batch's command, and what its tools are told.
func (r *runner) callOf(p *pending, batch *os.File) (caller.Call, caller.Streams, error) {
	call := caller.Call{Shapes: r.shapes(p), InCommand: true, WantsHeader: r.Append != "" || r.isMapper}
	if !p.HasCRs {
		return call, caller.Streams{Stdin: batch}, nil
	}
	lines, err := temp.File(r.dir)
	if err != nil {
		return call, caller.Streams{}, err
	}
	plain, err := p.dropCRs(batch, lines)
	if err == nil {
		_, err = lines.Seek(0, io.SeekStart)
	}
	if err != nil {
		return call, caller.Streams{}, errors.Join(store.Named(r.dir, err), lines.Close())
	}
	call.Shapes, call.Offer = r.shapes(plain), &caller.Offer{Shapes: call.Shapes}
	return call, caller.Streams{Stdin: lines, Stored: batch}, nil
}

// dropCRs copies a batch without the CRs that end its lines, and returns the description of the copy.
func (p *pending) dropCRs(batch *os.File, out io.Writer) (*pending, error) {
	plain, from := *p, p.headerSize()
	plain.Pieces, plain.Lines.Size = slices.Clone(p.Pieces), from
	buffered := bufio.NewWriterSize(out, record.BlockSize)
	lines := bufio.NewReaderSize(nil, record.BlockSize)
	if _, err := io.Copy(buffered, io.NewSectionReader(batch, 0, from)); err != nil {
		return nil, err
	}
	for i, stored := range p.Pieces {
		lines.Reset(io.NewSectionReader(batch, from, stored.Size))
		size, err := copyWithoutCRs(buffered, lines)
		if err != nil {
			return nil, err
		}
		plain.Pieces[i].Size = size
		plain.Lines.Size += size
		from += stored.Size
	}
	return &plain, buffered.Flush()
}

func copyWithoutCRs(out io.Writer, lines *bufio.Reader) (size int64, err error) {
	err = eachRun(lines, func(run []byte) error {
		n, err := out.Write(input.DropCarriageReturns(run))
		size += int64(n)
		return err
	})
	return size, err
}

// eachRun passes on whole lines, about a buffer at a time.
func eachRun(lines *bufio.Reader, use func([]byte) error) error {
	for {
		run, err := lines.Peek(lines.Size())
		if len(run) == 0 || unlessEOF(err) != nil {
			return unlessEOF(err)
		}
		if whole := bytes.LastIndexByte(run, '\n') + 1; whole > 0 {
			run = run[:whole]
			_, _ = lines.Discard(whole) // they are buffered
		} else if run, err = lines.ReadBytes('\n'); err != nil { // a line longer than the buffer
			return err
		}
		if err := use(run); err != nil {
			return err
		}
	}
}
