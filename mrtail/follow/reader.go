// Package follow reads the new lines of files that rotate, and of partitioned logs.
//
// A source is a name. It has a cursor for each file that has borne that name and still exists, so a
// writer may go on adding to an old one. A scan lists the files, finds each cursor's file by its
// content (match.go), and reads them from the oldest. Cursors move only past lines that the sink
// has taken, so a scan that a rotation disturbs can simply be made again.
package follow

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/record"
	"mrtools/internal/store"
)

// Start is where a first run begins in each file or partition.
type Start struct {
	Lines   int64 // how many records to pass over or, with FromEnd, to read
	FromEnd bool
}

// Options say what to read.
type Options struct {
	Input    input.Options
	Start    Start
	Rotated  bool     // a first run reads the rotated copies too
	OldDir   string   // a further place for copies, relative to the live file's directory
	Exclude  []string // globs of files that are never read
	GoneFile string   // where sources that have gone are remembered; "" keeps them in memory
	Numbered bool     // count lines, for Piece.Line
	SkipGap  bool
	Patient  bool  // sources need not exist yet, and files are held open between polls
	Snapshot bool  // there is no later poll: copies are ignored, and an unterminated last line counts
	Limit    int64 // about how many bytes one poll reads at most; 0 is no limit

	Outputs []fs.FileInfo // files that must not be read, since what is read goes into them
	Warn    func(error)
}

// Reader follows sources.
type Reader struct {
	Options
	operands []*operand
	known    Position
	changed  bool
	tidied   time.Time

	sources     []source          // those that the operands stand for, in the order of reading
	active      map[string]source // the same, by Path
	stored      map[string]*Source
	byAlias     map[string]*Source // by Log or else Name
	byInode     map[uint64]*Source
	byPath      map[string]source // by the files that they wait on
	directories map[string]*directory
	resolved    map[string]string // directories as they were given, and their absolute paths
	watcher     *watcher          // nil unless Stream is running
	holdable    int               // how many more files may be held open
	unsynced    map[string]bool

	// The poll in progress.
	sink      Sink // nil if the sources are only measured
	pollStart time.Time
	room      int64
	behind    bool
	buffer    []byte
}

// source is a family or a partition.
type source interface {
	poll() error
	state() *tally
}

// tally is what every source has.
type tally struct {
	*Source
	reader *Reader
	rank   int  // of its operand
	placed bool // it has cursors, or had no files when it was scanned
	first  bool // the run's Start applies to it
	headed bool // the sink has had its header
	warned bool
	lag    int64
}

func (t *tally) state() *tally { return t }

// New returns a reader of the operands that goes on from a position, which it then owns.
func New(operands []string, position Position, options Options) *Reader {
	r := &Reader{
		Options: options, known: position,
		active: map[string]source{}, stored: map[string]*Source{},
		byPath: map[string]source{}, directories: map[string]*directory{}, unsynced: map[string]bool{},
		resolved: map[string]string{},
	}
	r.index()
	r.setOperands(operands)
	var limit syscall.Rlimit
	if options.Patient && syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil {
		const spare = 64
		r.holdable = (int(min(limit.Cur, math.MaxInt32)) - spare) / 2
	}
	return r
}

// Poll passes the new lines of every source to sink, and reports whether it read all to their ends.
// If it fails, the position is past the lines that the sink did take.
func (r *Reader) Poll(sink Sink) (caughtUp bool, err error) {
	r.begin(sink)
	if err := r.expand(); err != nil {
		return false, err
	}
	resumeAt := 0
	for i, s := range r.sources {
		hadRoom := r.room > 0
		if err := r.pollSource(s); err != nil {
			return false, err
		}
		if hadRoom && r.room <= 0 {
			resumeAt = i + 1
		}
	}
	// Under a limit, the sources take turns at being first.
	r.sources = slices.Concat(r.sources[resumeAt:], r.sources[:resumeAt])
	if r.tidied.IsZero() {
		err = r.checkFound()
	}
	if time.Since(r.tidied) > time.Hour {
		r.tidy()
	}
	return !r.behind, err
}

func (r *Reader) begin(sink Sink) {
	r.sink, r.pollStart, r.behind, r.room = sink, time.Now(), false, math.MaxInt64
	if r.Limit > 0 {
		r.room = r.Limit
	}
	clear(r.resolved)
	if cap(r.buffer) > 2*record.BlockSize {
		r.buffer = nil
	}
}

// pollSource waits out a rotation in progress, during which a new file may not have its permissions yet.
func (r *Reader) pollSource(s source) error {
	t := s.state()
	before, placed, missing := slices.Clone(t.Cursors), t.placed, t.Missing
	defer func() {
		r.changed = r.changed || placed != t.placed || !missing.Equal(t.Missing) || !slices.Equal(before, t.Cursors)
	}()
	for pause := time.Millisecond; ; pause *= 2 {
		err := s.poll()
		passing := errors.Is(err, errChanged) || errors.Is(err, fs.ErrPermission) && !r.Snapshot
		switch {
		case errors.Is(err, errGrowing) && !r.Snapshot:
			r.behind = true
			return nil
		case !passing || pause > time.Second || errors.As(err, new(sinkError)):
			return err
		}
		time.Sleep(pause)
		r.pollStart = time.Now()
	}
}

// Close closes the files that are held open.
func (r *Reader) Close() {
	for _, s := range r.sources {
		if f, ok := s.(*family); ok {
			f.hold(nil)
		}
	}
}

// Position returns how far the sources have been read, and whether that has changed since the last call.
// It is valid until the next poll.
func (r *Reader) Position() (position Position, changed bool) {
	changed, r.changed = r.changed, false
	position = r.known
	position.Sources = slices.DeleteFunc(slices.Clone(position.Sources), func(s *Source) bool {
		active := r.active[string(s.Path)]
		return active != nil && !active.state().placed
	})
	return position, changed
}

// noteRead leaves out the files that the system has long since written by itself.
func (r *Reader) noteRead(path string, modified time.Time) {
	if time.Since(modified) < 5*time.Minute {
		r.unsynced[path] = true
	}
}

// Sync makes the lines that were read durable in their sources. Without that, a power cut could leave
// a stored cursor beyond the end of its file.
func (r *Reader) Sync() error {
	var syncing errgroup.Group
	syncing.SetLimit(8) // concurrent syncs share journal commits
	for path := range r.unsynced {
		syncing.Go(func() error {
			err := store.SyncFile(path)
			if isAbsent(err) || errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission) {
				return nil
			}
			return store.Named(path, err)
		})
	}
	clear(r.unsynced)
	return syncing.Wait()
}

// Lag is how much of a source is unread.
type Lag struct {
	Name          string
	Offset, Bytes int64 // Offset is in the live file
	Err           error // why the source cannot be read on
}

// Measure returns the lag of each source. The reader cannot be used afterwards.
func (r *Reader) Measure() ([]Lag, error) {
	if _, err := r.Poll(nil); err != nil {
		return nil, err
	}
	var lags []Lag
	for _, s := range r.sources {
		t := s.state()
		lag := Lag{Name: string(t.Name), Bytes: t.lag}
		if n := len(t.Cursors); n > 0 {
			lag.Offset = t.Cursors[n-1].Offset
		}
		lags = append(lags, lag)
	}
	return lags, nil
}

func (r *Reader) isOutput(f *file) bool {
	return slices.ContainsFunc(r.Outputs, func(output fs.FileInfo) bool { return os.SameFile(f.info, output) })
}

func (r *Reader) refuseOutput(f *file) error {
	if !r.isOutput(f) {
		return nil
	}
	return hint.Errorf("write the output where no source or glob names it", "%s: is the output too, so it would grow for ever", f.name)
}
