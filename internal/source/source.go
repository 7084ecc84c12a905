// Package source turns operands into named bytes, and stored bytes into text. Every tool's input comes
// through it.
package source

import (
	"cmp"
	"io/fs"
	"os"
	"strings"
	"sync"
	"syscall"

	"mrtools/internal/delegate"
	"mrtools/internal/pipe"
	"mrtools/internal/store"
)

// Stdin is the operand that stands for the standard input.
const Stdin = "-"

// NoPart is the number of a file that a manifest lists, but that is no share of a hash or of a sequence.
const NoPart = -1

// Input is one file, object or stream.
type Input struct {
	Name string      // for messages
	Path string      // or Stdin
	Info fs.FileInfo // as it was found; nil for a part that was left on another host

	// Opened, if it is not nil, is read from the offset OpenedAt on, whatever has the file's name by now. Its opener closes it.
	Opened   *os.File
	OpenedAt int64

	Part       *store.Part // nil unless it belongs to a parts directory
	PartNumber int         // or NoPart
	Partition  Partition

	Object *delegate.Object // nil unless it is in an object store
	queue  *queue
	place  int // in queue
}

// Size returns the stored size, which only a regular file has.
func (in Input) Size() (size int64, known bool) {
	if in.Info == nil || !in.Info.Mode().IsRegular() {
		return 0, false
	}
	return in.Info.Size(), true
}

// Resolve finds the inputs that operands stand for: a directory's parts or files, the matches of a pattern, and stdin if there is no operand.
// So a missing file is an error now, not after hours of work on the others.
func Resolve(operands ...string) (inputs []Input, err error) {
	if len(operands) == 0 {
		operands = []string{Stdin}
	}
	inputs = make([]Input, 0, len(operands))
	for _, operand := range operands {
		found, err := resolve(operand)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, found...)
	}
	enqueue(inputs)
	return inputs, nil
}

func resolve(operand string) ([]Input, error) {
	if earlier, ok := listed.LoadAndDelete(operand); ok {
		inputs, _ := earlier.([]Input)
		return inputs, nil
	}
	if delegate.IsURL(operand) {
		return resolveURL(operand)
	}
	if operand != Stdin && IsGlob(operand) {
		return resolvePattern(operand)
	}
	return resolvePath(operand)
}

func resolvePath(path string) ([]Input, error) {
	in, err := find(path)
	if err != nil {
		return nil, err
	} else if in.Info.IsDir() && path != Stdin {
		return resolveDir(in)
	}
	return []Input{in}, nil
}

func find(path string) (in Input, err error) {
	in = Input{Name: path, Path: path}
	if path == Stdin {
		in.Name = "stdin"
		in.Info, err = os.Stdin.Stat()
		if pipe.WasClosed(0) {
			err = syscall.EBADF
		}
	} else {
		in.Info, err = os.Stat(path)
	}
	return in, store.Named(in.Name, err)
}

func parts(dir Input, manifest store.Manifest) (inputs []Input, err error) {
	for number, part := range manifest.Parts {
		path := strings.TrimSuffix(dir.Path, "/") + "/" + part.Name
		in := Input{Name: path, Path: path}
		if part.Host == "" {
			if in, err = find(path); err != nil {
				return nil, cmp.Or(checkSame(dir), err)
			} else if err := part.CheckSize(path, in.Info.Size()); err != nil {
				return nil, cmp.Or(checkSame(dir), err)
			}
		}
		in.Part, in.PartNumber = &part, number
		inputs = append(inputs, in)
	}
	return inputs, checkSame(dir)
}

// checkSame refuses a directory that another has taken the place of.
func checkSame(dir Input) error {
	if now, err := os.Stat(dir.Path); err != nil || !os.SameFile(now, dir.Info) {
		return replacedError(dir.Name)
	}
	return nil
}

// listed holds what First has had to list, until Resolve asks for it.
var listed sync.Map

// First returns the first input of an operand.
func First(operand string) (Input, error) {
	inputs, err := resolve(operand)
	if err != nil || len(inputs) == 0 {
		return Input{}, cmp.Or(err, fs.ErrNotExist)
	}
	if inputs[0].Path != operand || inputs[0].Object != nil {
		listed.Store(operand, inputs)
	}
	return inputs[0], nil
}
