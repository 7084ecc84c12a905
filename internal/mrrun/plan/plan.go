// Package plan turns mrrun's inputs into map tasks, and gives access to their bytes.
package plan

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/store"
	"mrtools/internal/temp"
)

// DefaultBlock is the size of a split. The output of some jobs depends on it, so it is the same everywhere.
const DefaultBlock = 64 << 20

// Plan is the inputs of a job.
type Plan struct {
	Spec    *job.Spec
	Block   int64    // 0 for one split per file
	Hosts   []string // those that an input may name
	TempDir string

	// Descriptors are the inputs that have no path. The driver's own worker inherits them.
	Descriptors []*os.File

	inputs []*source
	whole  []string
}

// source is a file, a stream, or files on a host.
type source struct {
	job.Piece // all but the split
	kind      job.Kind
	part      int // of its parts directory, or -1

	open   *os.File // of an input with no path
	stream *stream
}

// Add checks an operand and appends it to the inputs of one side.
func (p *Plan) Add(kind job.Kind, operand string) error {
	if operand == input.Stdin {
		return p.addStdin(kind)
	}
	info, err := os.Stat(operand)
	if host, pattern, remote := cutHost(operand); err != nil && remote {
		if host, err = p.findHost(host); err != nil {
			return fmt.Errorf("%s: no such file, and %w", operand, err)
		}
		p.append(&source{Piece: job.Piece{Name: operand, Host: host, Path: pattern}, kind: kind, part: -1})
		return nil
	}
	if err == nil && info.IsDir() {
		return p.addParts(kind, operand)
	}
	return p.addFile(kind, operand, -1)
}

// cutHost reads HOST:GLOB as scp does. The host of ::GLOB is this machine.
func cutHost(operand string) (host, pattern string, ok bool) {
	if pattern, ok := strings.CutPrefix(operand, "::"); ok {
		return ":", pattern, true
	}
	host, pattern, ok = strings.Cut(operand, ":")
	return host, pattern, ok && host != "" && !strings.Contains(host, "/")
}

// findHost accepts a host's name with or without its user.
func (p *Plan) findHost(name string) (string, error) {
	if slices.Contains(p.Hosts, name) {
		return name, nil
	}
	if i := slices.IndexFunc(p.Hosts, func(host string) bool { return strings.HasSuffix(host, "@"+name) }); i >= 0 {
		return p.Hosts[i], nil
	}
	return "", hint.Errorf("to read files on that host, name it in --hosts", "%s is not one of the job's hosts", name)
}

func (p *Plan) append(s *source) {
	if s.File = len(p.inputs); s.open != nil {
		s.Descriptor = 3 + len(p.Descriptors)
		p.Descriptors = append(p.Descriptors, s.open)
	}
	p.inputs = append(p.inputs, s)
}

func (p *Plan) addParts(kind job.Kind, dir string) error {
	manifest, err := store.ReadManifest(dir)
	if errors.Is(err, store.ErrNoManifest) {
		return hint.With(err, "name its files: "+filepath.Join(dir, "*"))
	}
	for number, part := range manifest.Parts {
		if part.Host == "" {
			err = p.addFile(kind, filepath.Join(dir, part.Name), number)
		} else if part.Host, err = p.findHost(part.Host); err == nil {
			piece := job.Piece{Name: part.Host + ":" + part.Path, Host: part.Host, Path: part.Path, Stamp: job.Stamp{Size: part.Size}}
			p.append(&source{Piece: piece, kind: kind, part: number})
		} else {
			err = fmt.Errorf("%s: %s was left on a host, and %w", dir, part.Name, err)
		}
		if err != nil {
			break
		}
	}
	return err
}

func (p *Plan) addFile(kind job.Kind, name string, part int) (err error) {
	s := &source{Piece: job.Piece{Name: name}, kind: kind, part: part}
	if s.Path, err = absolute(name); err != nil {
		return err
	}
	var regular bool
	if s.Stamp, regular, err = stampPath(s.Path); err != nil {
		return store.Named(name, err)
	}
	if !regular || s.Stamp.Size == 0 && !isEmpty(name) {
		return p.addStream(s, func() (*os.File, error) { return os.Open(name) })
	}
	p.append(s)
	return nil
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
func isEmpty(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // it is only read
	n, _ := file.Read(make([]byte, 1))
	return n == 0
}

func (p *Plan) addStdin(kind job.Kind) error {
	s := &source{Piece: job.Piece{Name: "stdin"}, kind: kind, part: -1, open: os.Stdin}
	if slices.ContainsFunc(p.inputs, func(other *source) bool { return other.Name == s.Name && other.Path == "" }) {
		return errors.New("stdin can be read only once")
	}
	stamp, regular, err := stampFile(os.Stdin)
	if offset, _ := os.Stdin.Seek(0, io.SeekCurrent); err != nil || !regular || offset != 0 || stamp.Size == 0 {
		return p.addStream(s, func() (*os.File, error) { return os.Stdin, nil })
	}
	s.Stamp = stamp
	p.append(s)
	return nil
}

func (p *Plan) addStream(s *source, open func() (*os.File, error)) (err error) {
	if s.open, err = temp.File(p.TempDir); err != nil {
		return err
	}
	s.Path, s.Stamp, s.stream = "", job.Stamp{}, &stream{name: s.Name, open: open, copy: s.open, tempDir: p.TempDir}
	p.append(s)
	return nil
}

// Whole makes a single task of the operands, if a worker on this machine can open them all. It reports whether it did.
func (p *Plan) Whole(operands []string) bool {
	if slices.ContainsFunc(p.inputs, func(s *source) bool { return s.Host != "" || strings.Contains(s.Name, "/fd/") }) {
		return false
	}
	p.whole, p.Descriptors = operands, []*os.File{os.Stdin}
	return true
}

// HasStreams reports whether Tasks may have to wait for input.
func (p *Plan) HasStreams() bool {
	return slices.ContainsFunc(p.inputs, func(s *source) bool { return s.stream != nil })
}
