package driver

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/plan"
	"mrtools/internal/script"
	"mrtools/internal/store"
)

// Nobody can tell from a command's text which files it will open. So finished tasks are kept only while all files that were
// in the tasks' working directory are unchanged, and those elsewhere that the commands name.

// mostWatched bounds the time that a walk takes.
const mostWatched = 200_000

var errTooManyFiles = fmt.Errorf("the working directory has more than %d files and directories to watch", mostWatched)

// watched is a file as a run first saw it.
type watched struct {
	Path  string
	Stamp job.Stamp
	Named bool // by a command, and so not one that the tasks write
}

// watchList is what the output of a run's tasks may depend on.
type watchList struct {
	Files   []watched
	TooMany bool
}

// watcher finds those files for one job.
type watcher struct {
	commands []string
	walks    bool          // the tasks run in the working directory
	own      []fs.FileInfo // files and directories that mrrun itself writes
	began    time.Time
}

func (r *run) newWatcher() *watcher {
	w := &watcher{began: time.Now(), commands: []string{r.Map, r.Combine, r.Reduce}}
	if r.Each != "" { // the output of its -r is never kept
		w.commands = []string{r.Each}
	}
	w.walks = r.Files == nil && slices.ContainsFunc(w.commands, func(command string) bool { return command != "" })
	for _, path := range []string{r.journal.dir, r.Output, r.JobLog, r.Trace, "/dev/stdout", "/dev/stderr"} {
		if info, err := os.Stat(path); err == nil {
			w.own = append(w.own, info)
		}
	}
	return w
}

func (w *watcher) isOwn(info fs.FileInfo) bool {
	return slices.ContainsFunc(w.own, func(own fs.FileInfo) bool { return os.SameFile(own, info) })
}

// named lists the files that the commands name. It is called before any task starts.
func (w *watcher) named() (list watchList) {
	for _, command := range w.commands {
		for _, path := range script.Files(command) {
			list.Files = append(list.Files, watched{path, plan.Stamp(path), true})
		}
	}
	return list
}

// save adds the working directory to a list, and writes that to path. It passes over what is hidden or empty, and what
// has been written since the run began.
func (w *watcher) save(ctx context.Context, list watchList, path string) error {
	seen := 0
	visit := func(name string, entry fs.DirEntry, unreadable error) error {
		seen++
		if seen > mostWatched {
			return errTooManyFiles
		}
		info, err := os.Stat(name)
		switch {
		case unreadable != nil || err != nil || name == ".": // what cannot be read here, no task can read
		case entry.Name()[0] == '.' || w.isOwn(info):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case info.Mode().IsRegular() && info.Size() > 0:
			if stamp := plan.Stamp(name); stamp.Changed < w.began.UnixNano() {
				list.Files = append(list.Files, watched{Path: name, Stamp: stamp})
			}
		}
		return ctx.Err()
	}
	if w.walks {
		err := filepath.WalkDir(".", visit)
		if list.TooMany = errors.Is(err, errTooManyFiles); err != nil && !list.TooMany {
			return err
		}
	}
	return store.WritePart(path, func(out io.Writer) error { return gob.NewEncoder(out).Encode(list) })
}

// check returns why the tasks of a run that saved a list at path, and that ended at some time, cannot be kept.
func (w *watcher) check(path string, ended time.Time) error {
	var list watchList
	if err := store.ReadFile(path, func(in io.Reader) error { return gob.NewDecoder(bufio.NewReader(in)).Decode(&list) }); err != nil {
		return errors.New("the earlier run did not list its files")
	} else if list.TooMany {
		return errTooManyFiles
	}
	for _, file := range list.Files {
		info, err := os.Stat(file.Path)
		if err != nil || w.isOwn(info) { // a marker, or else the tasks will miss it
			continue
		}
		now := plan.Stamp(file.Path)
		mayBeTasksWork := !file.Named && now.Changed < ended.UnixNano()
		if now != file.Stamp && !mayBeTasksWork {
			return fmt.Errorf("%s has changed since the earlier run", file.Path)
		}
	}
	return nil
}
