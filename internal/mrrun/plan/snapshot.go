package plan

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/source"
	"mrtools/internal/store"
)

// A log may be rotated while it is listed. The list must then be that of one moment, in which no lines are in two files.

const (
	// copyPause is for how long a rotation may leave a finished copy beside its original, as it does while it syncs.
	copyPause = 2 * time.Second
	// lookAgain is long enough for a copy that is being written to grow.
	lookAgain = 50 * time.Millisecond
	mostLooks = 100
)

// addLogs adds the files that a pattern matches, and holds on to them.
func (p *Plan) addLogs(kind job.Kind, pattern string) error {
	var earlier []*entry
	for range mostLooks {
		steady, err := p.look(kind, pattern)
		if err != nil {
			return err
		}
		if steady && !p.dropCopiesInProgress(earlier) {
			return nil
		}
		earlier = p.inputs
		time.Sleep(lookAgain)
	}
	return store.Named(pattern, errors.New("the files kept being renamed or copied while they were listed"))
}

// look makes the files that a pattern matches the plan's inputs, and reports whether they kept their names meanwhile.
func (p *Plan) look(kind job.Kind, pattern string) (steady bool, err error) {
	p.inputs = nil
	names, err := source.Glob(pattern)
	if source.IsDeep(pattern) {
		if err = p.Add(kind, pattern); errors.Is(err, source.ErrNoMatch) {
			return true, nil
		}
	} else {
		for i := 0; i < len(names) && err == nil; i++ {
			err = p.Add(kind, names[i])
		}
	}
	if err == nil {
		err = p.narrow()
	}
	for i := 0; i < len(p.inputs) && err == nil; i++ {
		err = p.inputs[i].hold()
	}
	again, _ := source.Glob(pattern) // a bad pattern has failed above
	moved := func(e *entry) bool {
		now := Stamp(e.Path)
		return e.Path != "" && (now.Inode != e.Stamp.Inode || now.Size < e.Stamp.Size)
	}
	if !slices.Equal(names, again) || slices.ContainsFunc(p.inputs, moved) || errors.Is(err, fs.ErrNotExist) && allExist(again) {
		return false, nil
	}
	return true, err
}

func allExist(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { _, err := os.Stat(name); return err != nil })
}

// dropCopiesInProgress leaves out each copy of another input that has grown since an earlier look: gzip or copytruncate is at
// work on it. It reports whether a fresh copy is left, whose original may be about to go. An older one is the user's own.
func (p *Plan) dropCopiesInProgress(earlier []*entry) (unsettled bool) {
	all := slices.Clone(p.inputs)
	p.inputs = slices.DeleteFunc(p.inputs, func(e *entry) bool {
		isFresh := time.Since(time.Unix(0, e.Stamp.Changed)).Abs() < copyPause
		if !isFresh || e.unwanted || !slices.ContainsFunc(all, e.mayBeCopyOf) {
			return false
		}
		grew := slices.ContainsFunc(earlier, func(was *entry) bool { return was.Stamp.Inode == e.Stamp.Inode && was.Stamp.Size < e.Stamp.Size })
		unsettled = unsettled || !grew
		return grew
	})
	for i, e := range p.inputs {
		e.File = i
	}
	return unsettled
}

// mayBeCopyOf reports whether an input is named after another, and starts as that does as far as it can be read.
func (e *entry) mayBeCopyOf(original *entry) bool {
	if e == original || !strings.HasPrefix(e.Path, original.Path) {
		return false
	}
	start, whole := e.textStart()
	originals, _ := original.textStart()
	return bytes.HasPrefix(originals, start) && (len(start) > 0 || !whole)
}

// textStart returns the first bytes of an input, decompressed, and whether that met no fault.
func (e *entry) textStart() (start []byte, whole bool) {
	from, release, err := e.reader()
	if err != nil {
		return nil, false
	}
	defer release()
	text, err := source.Decode(from(0), source.Decoding{Name: e.Name, Terminator: '\n'})
	if err != nil {
		return nil, false
	}
	defer text.Close()
	start, err = io.ReadAll(io.LimitReader(text, markSize))
	return start, err == nil
}
