// Package plan turns mrrun's inputs into map tasks, and gives access to their bytes.
package plan

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mrtools/internal/delegate"
	"mrtools/internal/launch"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/parquet"
	"mrtools/internal/source"
	"mrtools/internal/store"
	"mrtools/internal/temp"
)

// Plan is the inputs of a job.
type Plan struct {
	Spec    *job.Spec
	Hosts   []string // those that an input may name
	TempDir string

	// Descriptors are the inputs that have no path. The driver's own worker inherits them.
	Descriptors []*os.File

	inputs  []*entry
	planned [2]int64 // bytes of each side that have been cut
	hasLead [2]bool  // one of those was not empty
}

// entry is a file, a stream, or files on a host.
type entry struct {
	job.Piece // all but the split
	kind      job.Kind
	part      int // of its parts directory, or -1

	input    source.Input
	needed   *span // nil for all of it
	unwanted bool  // none of it is
	isLog    bool  // it may be rotated

	everyHost bool     // it comes of *:GLOB
	group     []*entry // all those of its operand, if it is the first

	open   *os.File // of an input with no path
	stream *stream
	footer func() (parquet.Footer, error) // of a Parquet object
}

// size waits for the end of a stream.
func (e *entry) size() (int64, error) {
	if e.needed != nil {
		return e.needed.to, nil
	} else if e.stream == nil {
		return e.Stamp.Size, nil
	}
	err := e.stream.fillTo(math.MaxInt64)
	return e.stream.size, err
}

// Add checks an operand and appends what it stands for to the inputs of one side.
func (p *Plan) Add(kind job.Kind, operand string) error {
	inputs, err := source.Resolve(operand)
	if glob, isEvery := strings.CutPrefix(operand, job.EveryHost); isEvery && err != nil {
		return p.addEveryHost(kind, glob)
	} else if err != nil {
		if host, glob, unknown := launch.CutOperand(operand, p.Hosts); unknown != nil && !delegate.IsURL(operand) {
			return fmt.Errorf("%s: no such file, and %w", operand, unknown)
		} else if host != "" {
			e := p.append(kind, source.Input{Name: operand})
			e.Host, e.Path = host, glob
			return nil
		}
	}
	for i := 0; i < len(inputs) && err == nil; i++ {
		err = p.addInput(kind, inputs[i])
	}
	return err
}

func (p *Plan) append(kind job.Kind, in source.Input) *entry {
	e := &entry{kind: kind, part: -1, input: in}
	e.Name, e.File, e.Partition = in.Name, len(p.inputs), in.Partition
	if in.Part != nil && in.PartNumber != source.NoPart { // the files of a tree are cut as any others are
		e.part, e.Part = in.PartNumber, in.Part
	}
	p.inputs = append(p.inputs, e)
	return e
}

func (p *Plan) addInput(kind job.Kind, in source.Input) (err error) {
	if in.Path == source.Stdin && slices.ContainsFunc(p.inputs, func(e *entry) bool { return e.Name == in.Name && e.Descriptor != 0 }) {
		return errors.New("stdin can be read only once")
	}
	e := p.append(kind, in)
	if part := in.Part; part != nil && part.Host != "" {
		if e.Host, _, err = launch.CutOperand(part.Host+":", p.Hosts); err != nil {
			return fmt.Errorf("%s was left on a host, and %w", in.Name, err)
		}
		e.Name, e.Path = e.Host+":"+part.Path, part.Path
		return nil
	}
	size, _ := in.Size()
	at, _ := os.Stdin.Seek(0, io.SeekCurrent)
	switch {
	case in.Object != nil:
		e.Object, e.Stamp.Size = in.Object, size
		return nil
	case size > 0 && in.Path == source.Stdin && at == 0:
		e.open, e.Stamp = os.Stdin, Stamp(in.Path)
		_, err = os.Stdin.Seek(size, io.SeekStart) // where reading would have left it
	case in.Path != source.Stdin && (size > 0 || isEmpty(in) || Stamp(in.Path).Size > 0): // it may have got its first bytes just now
		e.Stamp = Stamp(in.Path)
		e.Path, err = absolute(in.Path)
		return err
	default:
		e.open, err = temp.File(p.TempDir)
		e.stream = &stream{input: in, copy: e.open, tempDir: p.TempDir}
	}
	e.Descriptor, p.Descriptors = 3+len(p.Descriptors), append(p.Descriptors, e.open)
	return err
}

// absolute does not tidy the path: link/.. is not the same as nothing.
func absolute(name string) (string, error) {
	if filepath.IsAbs(name) {
		return name, nil
	}
	dir, err := os.Getwd()
	return dir + "/" + name, err
}

// isEmpty is needed because files under /proc only claim to be.
func isEmpty(in source.Input) bool {
	return in.Info.Mode().IsRegular() && errors.Is(store.ReadFile(in.Path, func(r io.Reader) error {
		_, err := r.Read(make([]byte, 1))
		return err
	}), io.EOF)
}

// HasHostInputs reports whether any input lives on a host.
func (p *Plan) HasHostInputs() bool {
	return slices.ContainsFunc(p.inputs, func(e *entry) bool { return e.Host != "" })
}

// HasStreams reports whether Tasks may have to wait for input.
func (p *Plan) HasStreams() bool {
	return slices.ContainsFunc(p.inputs, func(e *entry) bool { return e.stream != nil })
}
