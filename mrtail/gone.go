package mrtail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/hint"
	"mrtools/internal/sealed"
	"mrtools/internal/store"
	"mrtools/mrtail/follow"
)

// mostGoneInCheckpoint bounds what files that have gone add to each commit. That is about 400 of them.
const mostGoneInCheckpoint = 32 << 10

// spillGone moves a long list of files that have gone out of a place, into a file that is named after its content.
// That is written only when the list changes, and counts only once a checkpoint names it.
func (s *state) spillGone(p *place) error {
	if p.positionJSON == nil { // no files have been polled
		return nil
	}
	position, gone := p.Position, p.Position.Gone
	if len(gone) <= mostGoneInCheckpoint {
		p.Gone = spooled{}
		return nil
	}
	// A list is packed anew whenever it changes, so an idle poll need not even hash it.
	if isSame := s.spilled != nil && &s.spilled[0] == &gone[0] && p.Gone.File != ""; !isSame {
		sum := xxhash.Sum64(gone)
		file := spooled{File: fmt.Sprintf("%s%016x", gonePrefix, sum), Size: int64(len(gone)), Sum: sum}
		if file != p.Gone {
			if err := store.WriteFile(s.path(file.File), gone); err != nil {
				return err
			}
		}
		p.Gone, s.spilled = file, gone
	}
	position.Gone = nil
	p.setPosition(position)
	return nil
}

// wholePosition returns the committed position with all the files that have gone, wherever they are stored.
func (s *state) wholePosition() (position follow.Position, err error) {
	position = s.Position
	if s.Gone.File != "" {
		path := s.path(s.Gone.File)
		if position.Gone, err = os.ReadFile(path); err == nil && xxhash.Sum64(position.Gone) != s.Gone.Sum {
			err = explainDamage(sealed.ErrChecksum)
		}
		return position, store.Named(path, err)
	}
	if len(position.Gone) > 0 {
		return position, nil
	}
	data, err := os.ReadFile(s.path(oldGoneName))
	if errors.Is(err, fs.ErrNotExist) {
		return position, nil
	} else if err != nil {
		return position, store.Named(s.path(oldGoneName), err)
	}
	if err := position.AddGoneFile(data); err != nil {
		return position, hint.With(store.Named(s.path(oldGoneName), err), "restore the file, or remove it; files that come back are then read from their start")
	}
	return position, nil
}
