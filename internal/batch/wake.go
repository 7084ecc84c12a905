package batch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A file in the state directory with this suffix holds the time from which the command should run
// even if there are no new lines.
const wakeSuffix = ".wake"

// WakeAt asks mrtail to run the command, with new lines or without, once the batch's clock has reached
// at. The request belongs to the state at path, as Path returned it, and replaces its earlier one;
// the zero time withdraws it. A request is served once. Outside mrtail WakeAt does nothing.
func (i Info) WakeAt(path string, at time.Time) error {
	if !i.UnderTail() {
		return nil
	}
	if !at.IsZero() {
		return os.WriteFile(path+wakeSuffix, []byte(formatTime(at)+"\n"), 0o666)
	}
	if err := os.Remove(path + wakeSuffix); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// NextWake returns the earliest time that a state in dir has asked for, or the zero time.
func NextWake(dir string) (next time.Time, err error) {
	err = eachWake(dir, func(_ string, at time.Time) error {
		if next.IsZero() || at.Before(next) {
			next = at
		}
		return nil
	})
	return next, err
}

// ServeWakes removes the requests that this batch answers.
func (i Info) ServeWakes() error {
	return eachWake(i.State, func(path string, at time.Time) error {
		if at.After(i.Clock) {
			return nil
		}
		return os.Remove(path)
	})
}

func eachWake(dir string, visit func(path string, at time.Time) error) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !strings.HasSuffix(path, wakeSuffix) {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		at, err := time.Parse(time.RFC3339Nano, strings.TrimSpace(string(text)))
		if err != nil {
			return fmt.Errorf("%s: a %s file must hold an RFC 3339 time", path, wakeSuffix)
		}
		return visit(path, at)
	})
}
