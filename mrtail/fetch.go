package mrtail

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/sealed"
	"mrtools/internal/shell"
	"mrtools/internal/store"
	"mrtools/mrtail/follow"
)

const (
	fetchedName     = "source" // stands for a file's name
	cursorVariable  = "MR_CURSOR"
	skipGapVariable = "MR_SKIP_GAP"
	behindVariable  = "MR_BEHIND"
	largestCursor   = memory.MiB
	statusForGood   = 65 // EX_DATAERR, by which a command says that another try would fail too
)

// errWaiting ends a poll whose source has more lines, but cannot give them yet.
var errWaiting = errors.New("the source is waiting")

// fetched is how far the command of --source has been read. All that it has ever printed counts as one file.
type fetched struct {
	Cursor  *sealed.Text `json:"cursor,omitempty"` // nil if there is no such file
	Lines   int64        `json:"lines"`
	Head    []byte       `json:"head,omitempty"`
	Backlog backlog      `json:"backlog,omitzero"`
}

// backlog is an output of the command, which the cursor is already past, from the first line that no batch has had.
type backlog struct {
	spooled
	Offset int64       `json:"offset"`
	Header sealed.Text `json:"header,omitempty"`
}

// fetcher is the feed of --source.
type fetcher struct {
	fetched
	command string
	options follow.Options
	state   *state
	changed bool

	hasWorked bool // the command has, in this run
	isBehind  bool // at its last run it knew of lines that it could not print yet
}

// Poll runs the command, unless lines are left from its last run.
func (f *fetcher) Poll(sink follow.Sink) (caughtUp bool, err error) {
	isFresh := f.Backlog.Size == 0
	if isFresh {
		switch err := f.state.inWorkDir(f.fetch); {
		case f.isWorthRetrying(err):
			return false, &follow.SourceError{Faults: []error{fmt.Errorf("%w; trying again", err)}, Sources: []string{fetchedName}}
		case err != nil:
			return false, err
		case f.Backlog.Size == 0:
			return f.atEnd()
		}
	}
	path := f.state.path(f.Backlog.File)
	if err := f.offer(sink); err != nil && !errors.Is(err, errFull) && !errors.Is(err, follow.ErrLater) {
		return false, err
	}
	f.changed = true
	if f.Backlog.Offset == f.Backlog.Size {
		f.Backlog = backlog{}
		if !isFresh { // the command may have more by now
			return false, nil
		}
		return f.atEnd()
	}
	if isFresh { // it is the only copy of the lines that are left
		err = cmp.Or(store.SyncFile(path), store.SyncDir(f.state.dir))
	}
	return false, store.Named(path, err)
}

// atEnd is the result of a poll that has passed on all that the command has just printed.
func (f *fetcher) atEnd() (caughtUp bool, err error) {
	if f.isBehind {
		return false, errWaiting
	}
	return true, nil
}

// isWorthRetrying reports whether -f outlasts an error. A command that has never worked is more likely mistyped.
func (f *fetcher) isWorthRetrying(err error) bool {
	failure, failed := errors.AsType[*shell.StatusError](err)
	hasEverWorked := f.hasWorked || f.Cursor != nil
	return failed && failure.Status != statusForGood && f.options.Patient && hasEverWorked
}

// fetch takes the command's lines and its cursor together, or neither.
func (f *fetcher) fetch(work string) error {
	path, behind := filepath.Join(work, "cursor"), filepath.Join(work, "behind")
	if f.Cursor != nil {
		if err := os.WriteFile(path, []byte(*f.Cursor), 0o666); err != nil {
			return store.Named(path, err)
		}
	}
	skipGap := skipGapVariable + "="
	if f.options.SkipGap {
		skipGap += "1"
	}
	printed, stdout := io.Pipe()
	var lines backlog
	spooled := make(chan error, 1)
	go func() {
		var err error
		lines, err = f.spool(printed)
		printed.CloseWithError(err)
		spooled <- err
	}()
	env := []string{cursorVariable + "=" + path, behindVariable + "=" + behind, skipGap}
	err := shell.Command{Text: f.command, Env: env, Stdout: stdout}.Run(context.Background())
	if _, failed := errors.AsType[*shell.StatusError](err); failed {
		err = fmt.Errorf("--source: %w", err)
	}
	if err = cmp.Or(err, stdout.Close(), <-spooled); err != nil {
		f.state.sweep(false)
		return err
	}
	cursor, err := readCursor(path)
	if err != nil {
		return err
	}
	f.changed = f.changed || (cursor == nil) != (f.Cursor == nil) || cursor != nil && *cursor != *f.Cursor
	f.Cursor, f.Backlog = cursor, lines
	_, err = os.Lstat(behind)
	f.hasWorked, f.isBehind = true, err == nil
	return nil
}

func readCursor(path string) (cursor *sealed.Text, err error) {
	err = store.ReadFile(path, func(file io.Reader) error {
		content, err := io.ReadAll(io.LimitReader(file, largestCursor+1))
		cursor = new(sealed.Text(content))
		if len(content) > largestCursor {
			return hint.Errorf("keep only the place there", "--source: $%s is larger than the limit of 1 MiB", cursorVariable)
		}
		return store.Named("$"+cursorVariable, err)
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return cursor, err
}

// spool reads the command's output as any input is read. It makes no file if there is no line.
func (f *fetcher) spool(printed io.Reader) (lines backlog, err error) {
	in := input.FromStream(fetchedName, printed, f.options.Input)
	defer in.Close() //nolint:errcheck // only mapped files can fail here
	first, err := in.First()
	if err != nil {
		return lines, err
	}
	var out *spool
	err = pipeline.Each(in, 1, func(block *record.Block) (err error) {
		if out == nil {
			if out, err = f.state.newSpool(uniqueName(backlogPrefix)); err != nil {
				return err
			}
		}
		_, err = out.Write(block.Data)
		return err
	})
	if out == nil {
		return lines, err
	}
	all, closeErr := out.close()
	return backlog{spooled: all, Header: sealed.Text(first.HeaderLine)}, cmp.Or(err, closeErr)
}

var errFull = errors.New("the batch is full")

// offer passes on as much of the backlog as a batch takes.
func (f *fetcher) offer(sink follow.Sink) error {
	b := &f.Backlog
	file, err := os.Open(f.state.path(b.File))
	if err != nil {
		return store.Named(f.state.path(b.File), err)
	}
	defer file.Close() //nolint:errcheck // it is only read
	in := input.FromLines(file.Name(), io.NewSectionReader(file, b.Offset, b.Size-b.Offset), record.TSV, false)
	defer in.Close() //nolint:errcheck // only mapped files can fail here
	start, room := b.Offset, cmp.Or(f.options.Limit, math.MaxInt64)
	return pipeline.Each(in, 1, func(block *record.Block) error {
		lines := block.Data
		if int64(len(lines)) > room {
			lines = lines[:bytes.LastIndexByte(lines[:max(room, 0)], '\n')+1]
		}
		if b.Offset == start {
			if len(lines) == 0 {
				lines = block.Data[:bytes.IndexByte(block.Data, '\n')+1]
			}
			if err := f.begin(sink, block.Data); err != nil {
				return err
			}
		}
		if err := sink.Lines(lines); err != nil {
			return err
		}
		b.Offset += int64(len(lines))
		room -= int64(len(lines))
		f.Lines += countLines(lines)
		if len(lines) < len(block.Data) {
			return errFull
		}
		return nil
	})
}

func (f *fetcher) begin(sink follow.Sink, next []byte) error {
	head := f.Head
	if known := countLines(head); known >= f.Lines { // the next lines may add to it
		rest, _ := follow.AfterLines(next, known-f.Lines)
		head = append(bytes.Clone(head), rest...)
		f.Head = bytes.Clone(shortened(head))
	}
	p := follow.Piece{
		Source: fetchedName, File: fetchedName, Line: f.Lines, Modified: time.Now(),
		Head: func(int) ([]byte, error) { return head, nil },
	}
	if f.Backlog.Header != "" {
		p.Header = record.Headed(fetchedName, f.options.Input.Format, []byte(f.Backlog.Header))
		if err := sink.Header(p.Header); err != nil {
			return err
		}
	}
	return sink.Begin(p)
}

func (f *fetcher) save(p *place) (changed bool) {
	p.Fetched = new(f.fetched)
	changed, f.changed = f.changed, false
	return changed
}

// Sync has nothing to do: the command answers for what it has read.
func (f *fetcher) Sync() error { return nil }

func (f *fetcher) Close() {}
