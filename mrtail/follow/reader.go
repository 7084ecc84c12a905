// Package follow reads the new lines of files that rotate, and of partitioned logs.
//
// A source is a name. It has a cursor (cursor.go) for each file that has borne that name and still exists, so a
// writer may go on adding to an old one. A scan of such a family of files has these steps:
//
//  1. List the live file and its copies: those with usual names, and those of the known patterns (survey.go).
//     If something has moved, look around for other files that may be copies (search.go).
//  2. Decide which file is which. All the rules of rotation are in reconcile.go, which does no I/O of its own.
//  3. Learn the names of newly found copies and start again, or stop at a gap, or give each file its cursor (place.go).
//  4. Read the files from the oldest (family.go).
//
// Cursors move only past lines that the sink has taken, so a scan that a rotation disturbs can simply be made again.
package follow

import (
	"errors"
	"io/fs"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"mrtools/internal/input"
	"mrtools/internal/period"
	"mrtools/internal/record"
	"mrtools/internal/source"
	"mrtools/internal/store"
)

// Options say what to read.
type Options struct {
	Input    input.Options
	Start    Start
	Period   *period.Filter // if it is not nil, it chooses the start
	Rotated  bool           // a first run reads the rotated copies too
	OldDir   string         // a further place for copies, relative to the live file's directory
	Exclude  []string       // globs of files that are never read
	Resumes  bool           // a later run will go on from this one's position
	Numbered bool           // count lines, for Piece.Line
	SkipGap  bool
	Patient  bool  // sources need not exist yet, and files are held open between polls
	Limit    int64 // about how many bytes one poll reads at most; 0 is no limit

	KeepsCRs bool // those at the ends of lines

	// ListsAbsent keeps an operand that stands for no file from being an error; see TakeAbsent.
	ListsAbsent bool
	// Since, if not zero, is when an earlier run would have been the first, had it reached the files.
	Since time.Time

	Outputs []fs.FileInfo `json:"-"` // files that must not be read, since what is read goes into them
	Warn    func(error)   `json:"-"`
}

// Excludes reports whether a glob of Exclude matches a file's name, its last element or its absolute path.
func (o *Options) Excludes(name string) bool {
	return slices.ContainsFunc(o.Exclude, func(glob string) bool {
		if source.Match(glob, name) || source.Match(glob, filepath.Base(name)) {
			return true
		}
		absoluteGlob, _ := filepath.Abs(glob)
		path, _ := filepath.Abs(name)
		return source.Match(absoluteGlob, path)
	})
}

// Reader follows sources.
type Reader struct {
	Options
	operands  []*operand
	position  Position
	firstRun  bool
	lastRun   time.Time // when the position was made
	changed   bool      // the position, since it was last asked for
	tidied    time.Time
	gone      goneCursors
	absentees []Absence
	explains  bool

	sources     []poller           // those that the operands stand for, in the order of reading
	active      map[string]poller  // the same, by Path
	stored      map[string]*Source // by Path; any other in position or sources has been dropped
	anyDropped  bool
	named       map[string]bool    // the copies that are operands
	byAlias     map[string]*Source // by Log or else Name
	byInode     map[uint64]*Source
	newcomers   map[uint64]*family // those that this poll has found, by the inodes of their live files
	owners      map[string]*family // by the plainName of each of their files
	byPath      map[string]poller  // by the files that they wait on
	lingering   map[*family]bool   // those that wait for more lines in a file that has left its name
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

// New returns a reader of the operands that goes on from a position, which it then owns.
func New(operands []string, position Position, options Options) *Reader {
	r := &Reader{
		Options: options, position: position, gone: goneCursors{packed: position.Gone}, named: map[string]bool{},
		active: map[string]poller{}, stored: map[string]*Source{}, owners: map[string]*family{},
		byPath: map[string]poller{}, lingering: map[*family]bool{}, directories: map[string]*directory{},
		unsynced: map[string]bool{}, resolved: map[string]string{},
	}
	for _, s := range position.Sources {
		r.stored[string(s.Path)] = s
		s.upgrade()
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
// If it fails, the position is past the lines that the sink did take. That position must be committed,
// if it ever is, before the next poll.
func (r *Reader) Poll(sink Sink) (caughtUp bool, err error) {
	r.begin(sink)
	r.position.Polled = r.pollStart.UTC()
	if err := r.expand(); err != nil {
		return false, err
	}
	// New names come last, as they may turn out to be copies of a known source.
	var known, added, backups []poller
	for _, s := range r.sources {
		if t := s.state(); t.placed {
			known = append(known, s)
		} else if r.originalsOf(string(t.Path)) != nil {
			backups = append(backups, s)
		} else {
			added = append(added, s)
		}
		s.state().advanced = false
	}
	var lastServed poller
	for _, s := range slices.Concat(known, added, backups) {
		hadRoom := r.room > 0
		if err := r.pollSource(s); err != nil {
			return false, err
		}
		if hadRoom && r.room <= 0 {
			lastServed = s
		}
	}
	// Under a limit, the sources take turns at being first.
	if next := slices.Index(r.sources, lastServed) + 1; next > 0 {
		r.sources = slices.Concat(r.sources[next:], r.sources[:next])
	}
	if r.changed {
		r.markSuperseded()
	}
	r.tidy()
	maps.DeleteFunc(r.directories, func(_ string, d *directory) bool { return r.pollStart.Sub(d.validAt) > time.Minute })
	err = r.faults()
	return !r.behind && err == nil, err
}

func (r *Reader) begin(sink Sink) {
	r.sink = sink
	r.pollStart = time.Now()
	r.behind = false
	r.room = math.MaxInt64
	if r.Limit > 0 {
		r.room = r.Limit
	}
	clear(r.resolved)
	if cap(r.buffer) > 2*record.BlockSize {
		r.buffer = nil
	}
}

func (r *Reader) faults() error {
	var faults []error
	var names []string
	for _, s := range r.sources {
		if fault := s.state().fault; fault != nil {
			faults, names = append(faults, fault), append(names, string(s.state().Name))
		}
	}
	if faults == nil {
		return nil
	}
	mayPass := slices.ContainsFunc(faults, func(fault error) bool { return errors.Is(fault, errChanged) })
	return &SourceError{Faults: faults, Sources: names, Behind: r.behind, All: len(faults) == len(r.sources) && !mayPass}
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
	r.compact()
	changed, r.changed = r.changed || r.gone.changed, false
	position = r.position
	position.Gone = r.gone.pack()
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
	defer r.awaitFileClock()
	return syncing.Wait()
}

// awaitFileClock keeps what is written from now on from bearing a time before the poll's start, and so from passing
// for older than a source's first scan, or than a commit.
func (r *Reader) awaitFileClock() {
	for giveUp := r.pollStart.Add(time.Second); fileClock().Before(r.pollStart) && time.Now().Before(giveUp); {
		time.Sleep(time.Millisecond / 2)
	}
}
