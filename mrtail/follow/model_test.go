package follow

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mrtools/internal/input"
	"mrtools/internal/record"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first seed of the rotation model")
	seedCount = flag.Uint64("seeds", 150, "how many seeds of the rotation model to run")
)

// model rotates logs in a way that its seed chooses, and checks both directions: each line arrives once, and the
// reader stops only when lines have gone.
type model struct {
	*testing.T
	settings
	rng       *rand.Rand
	root, dir string
	logs      []*modelLog // the first is app.log
	lineCount int
	trace     []string
	mayPause  bool // polls may fall within a rotation

	reader  *Reader
	options Options
	stored  []byte
	got     bytes.Buffer
	lines   map[string]lineState
	last    string // the latest line of app.log to arrive

	isBehind bool // the last poll left something unread
	mayStop  bool // and a copy has since been removed, with lines that it may have been about to read
}

type settings struct {
	scheme        naming
	method        method
	packing       packing
	mirror        mirror
	remoteClock   time.Duration // how far the mirrored host is ahead. One that is behind also stands for a late transfer.
	keep          int
	header        string
	padding       int
	operand       string
	ticks         bool // each step has a tick of the clock to itself
	backups       bool
	follows, head bool // as under -f; -H
	limit         int64
}

type lineState int

const (
	unwanted lineState = iota // another log's
	past                      // history
	optional                  // history that may be read
	awaited
	arrived
)

// rareSeeds make histories that the first seeds do not.
var rareSeeds = []uint64{
	22920, 38848, // a copy from before the first run goes while it waits to be read
	28078,     // an empty backup has a compressed twin
	39302,     // a mirror writes over a copy that had only a header
	3400,      // a late mirror writes new lines over history in olddir
	595, 2029, // a glob's live file is missing for over a minute after its first rotation
}

// TestTheRotationModel runs many more seeds with: go test ./mrtail/follow -run RotationModel -parallel 32 -seeds 20000
func TestTheRotationModel(t *testing.T) {
	var seeds []uint64
	for i := range *seedCount {
		seeds = append(seeds, *firstSeed+i)
	}
	if *firstSeed == 0 {
		seeds = append(seeds, rareSeeds...)
	}
	for _, seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			newModel(t, seed).run()
		})
	}
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func newModel(t *testing.T, seed uint64) *model {
	t.Helper()
	rng := rand.New(rand.NewPCG(seed, 3))
	m := &model{T: t, rng: rng, root: t.TempDir(), lines: map[string]lineState{}, settings: settings{
		scheme:  pick(rng, counted, counted, countedExt, countingUp, dated, hashed, inOldDir),
		method:  pick(rng, create, create, nocreate, copytruncate, copytruncate, renamecopy),
		packing: pick(rng, unpacked, packed, packedLater, packedNewTime),
		mirror:  pick(rng, noMirror, noMirror, noMirror, mirrorRenames, mirrorInPlace),
		keep:    2 + rng.IntN(5),
		header:  pick(rng, "", "", "#hdr\n", "#hdr\n", "#"+strings.Repeat("h", 2*markWindow)+"\n"),
		padding: pick(rng, 0, 0, 700),
		operand: pick(rng, "app.log", "app.log", "*", "*.log", "app.log*"),
		ticks:   rng.IntN(2) == 0, backups: rng.IntN(3) == 0, follows: rng.IntN(2) == 0, head: rng.IntN(2) == 0,
		limit: pick[int64](rng, 0, 0, 30), remoteClock: []time.Duration{time.Hour, -time.Hour, 0}[seed%3],
	}}
	m.dir = filepath.Join(m.root, "logs")
	m.must(os.MkdirAll(filepath.Join(m.dir, "old"), 0o777))
	m.must(os.MkdirAll(m.origin("old"), 0o777))
	m.options = Options{
		Input: input.Options{Format: record.TSV, Header: m.head && m.header != ""}, Patient: m.follows, Limit: m.limit, Resumes: true,
		Warn: func(err error) {
			isRestoredHistory := strings.Contains(err.Error(), "was first followed") // if not, its lines are missed
			isEmptyBackup := m.backups && strings.Contains(err.Error(), "was touched")
			if !m.options.SkipGap && !isRestoredHistory && !isEmptyBackup {
				m.fail("warning: %v", err)
			}
		},
	}
	m.logs = []*modelLog{{model: m, name: "app.log", naming: m.scheme}}
	for _, name := range []string{"app-error.log", "app2.log"} {
		if rng.IntN(3) == 0 {
			m.logs = append(m.logs, &modelLog{model: m, name: name, naming: m.scheme})
		}
	}
	t.Cleanup(m.closeReader)
	return m
}

// origin returns the path of a file where it is written, which for a mirror is elsewhere.
func (m *model) origin(name string) string {
	if m.mirror != noMirror {
		return filepath.Join(m.root, "remote", name)
	}
	return filepath.Join(m.dir, name)
}

func (m *model) run() {
	for _, l := range m.logs {
		for range m.rng.IntN(3) {
			l.write(1)
			l.rotate()
		}
		l.write(1)
	}
	for line := range m.lines {
		m.lines[line] = optional
	}
	m.poll()
	for line, state := range m.lines {
		// Only its time tells history, until the names of the copies are known.
		if state == optional && m.packing != packedNewTime && m.mirror == noMirror {
			m.lines[line] = past
		}
	}
	// Such copies look like other logs, until one has been seen to hold lines that were read.
	if m.scheme == countedExt || m.scheme == countingUp || m.scheme == hashed {
		for _, l := range m.logs {
			l.rotate()
		}
		m.poll()
	}
	m.mayPause = m.mirror == noMirror && m.rng.IntN(2) == 0
	for range 25 {
		m.act()
	}
	m.poll()
	if m.rng.IntN(2) == 0 {
		m.loseLines()
	}
}

func (m *model) act() {
	l := m.logs[0]
	if m.rng.IntN(3) == 0 {
		l = pick(m.rng, m.logs...)
	}
	var old *generation
	if len(l.copies) > 0 {
		old = pick(m.rng, l.copies...)
	}
	switch n := m.rng.IntN(20); {
	case n < 7:
		l.write(m.rng.IntN(3))
	case n < 12:
		l.rotate()
	case n < 14, n == 14 && !m.backups:
		m.poll()
	case n == 15:
		m.pollOnce()
	case n == 16 && m.backups:
		l.backUp(l.name + pick(m.rng, ".bak", "~", ".bak.gz"))
	case n == 14 && m.backups && m.scheme != hashed: // a date would be one of that scheme's names
		l.backUp(fmt.Sprintf("%s.202501%02d", l.name, 1+len(m.trace)%28))
	case n == 17 && old != nil && isNamedCompressed(old.path):
		m.unpack(old, m.rng.IntN(3) > 0)
	case n == 17 && old != nil:
		m.pack(old, m.rng.IntN(3) > 0)
	case n == 18 && old != nil && old.isSeen && (len(l.copies) > 1 || exists(m.origin(l.name))) && !slices.ContainsFunc(old.lines, m.isAwaited):
		m.takeAwayAndRestore(old)
	case n == 19 && m.operand == "*":
		// A log of its own, whose name looks like a copy's.
		name := pick(m.rng, "app-20260301.log", "app.log.4321")
		(&modelLog{model: m, name: name, hasHeader: exists(m.origin(name))}).write(1)
	}
}

// loseLines deletes or truncates the live file with an unread line in it, which must stop the reader.
func (m *model) loseLines() {
	l := m.logs[0]
	l.write(1)
	if m.backups { // until a rotation has been seen, a backup and a truncation are just what copytruncate does
		m.mayPause = false
		m.poll()
		l.rotate()
		l.write(1)
	}
	m.poll()
	m.closeReader() // or it would finish the file
	l.write(1)
	delete(m.lines, l.live.lines[len(l.live.lines)-1])
	if m.rng.IntN(2) == 0 {
		m.must(os.Remove(m.origin(l.name)))
	} else {
		m.must(os.Truncate(m.origin(l.name), 0))
	}
	l.hasHeader = false
	l.write(1)
	m.step("lose a line")
	for range 2 {
		if _, err := m.read(); err == nil {
			m.fail("no gap was reported")
		}
	}
	m.options.SkipGap = true
	m.closeReader()
	m.poll()
}

func (m *model) expect(l *modelLog, line string) {
	m.lines[line] = unwanted
	if isFollowed, _ := filepath.Match(m.operand, l.name); isFollowed {
		m.lines[line] = awaited
	}
}

func (m *model) isAwaited(line string) bool { return m.lines[line] == awaited }

func (m *model) step(format string, args ...any) {
	m.trace = append(m.trace, fmt.Sprintf(format, args...))
	if m.ticks {
		awaitTick()
	}
}

func (m *model) pause(format string, args ...any) {
	m.step(format, args...)
	if m.mayPause && m.rng.IntN(5) == 0 {
		m.pollOnce()
	}
}

// poll reads all that there is, after which no line may be missing.
func (m *model) poll() {
	for caughtUp, polls := false, 0; !caughtUp; polls++ {
		if caughtUp = m.pollOnce(); polls > 1000 {
			m.fail("it never catches up")
		}
	}
	for line, state := range m.lines {
		if state == awaited {
			m.fail("lost: %s", line)
		}
	}
	for _, l := range m.logs {
		for _, g := range l.copies {
			g.isSeen = true
		}
	}
}

func (m *model) pollOnce() bool {
	caughtUp, err := m.read()
	if err != nil && m.mayStop && isOnlyOfUnreadData(err) {
		caughtUp, err = m.skipGap()
	}
	if err != nil {
		m.fail("it stops, though every line is there: %v", err)
	}
	m.isBehind, m.mayStop = !caughtUp, false
	return caughtUp
}

func isOnlyOfUnreadData(err error) bool {
	stopped, ok := errors.AsType[*SourceError](err)
	return ok && !slices.ContainsFunc(stopped.Faults, func(fault error) bool { return !strings.Contains(fault.Error(), "unread data has gone") })
}

// skipGap polls once with SkipGap.
func (m *model) skipGap() (caughtUp bool, err error) {
	m.closeReader()
	m.options.SkipGap = true
	caughtUp, err = m.read()
	m.options.SkipGap, m.reader.SkipGap = false, false
	return caughtUp, err
}

// noteRemoval allows a gap for history that has a new time. Nothing on disk tells it from lines that are wanted.
func (m *model) noteRemoval(g *generation) {
	mayBeWaiting := func(line string) bool { return m.lines[line] == optional }
	m.mayStop = m.mayStop || m.isBehind && slices.ContainsFunc(g.lines, mayBeWaiting)
}

func (m *model) read() (caughtUp bool, err error) {
	m.synchronize()
	if m.reader == nil || !m.follows {
		m.closeReader()
		var position Position
		if m.stored != nil {
			m.must(json.Unmarshal(m.stored, &position))
		}
		m.reader = New([]string{filepath.Join(m.dir, m.operand)}, position, m.options)
	}
	m.reader.explains = true
	caughtUp, err = m.reader.Poll(m)
	m.reader.awaitFileClock() // as a commit does
	if position, changed := m.reader.Position(); changed {
		var jsonErr error
		m.stored, jsonErr = json.Marshal(position)
		m.must(jsonErr)
	}
	m.step("POLL%s", m.decisions())
	m.check(m.got.String())
	m.got.Reset()
	return caughtUp, err
}

func (m *model) decisions() (text string) {
	for _, s := range m.reader.sources {
		f, _ := s.(*family)
		for _, e := range f.explanation {
			if e.Reason != untouched.name {
				text += fmt.Sprintf("\n\t%s: %s at %d: %s %s", e.Source, e.File, e.Offset, e.Reason, e.Original)
			}
		}
		f.explanation = nil
	}
	return strings.ReplaceAll(text, m.dir+"/", "")
}

func (m *model) check(got string) {
	// Names show the order, unless they are hashes or files have been given new times.
	isOrdered := m.operand == "app.log" && (m.scheme == counted || m.scheme == dated) && !m.backups && m.limit == 0 && m.packing == unpacked
	for line := range strings.Lines(got) {
		switch state := m.lines[line]; {
		case line == m.header && !m.options.Input.Header:
			continue
		case state == arrived:
			m.fail("repeated: %s", line)
		case state == unwanted, state == past:
			m.fail("not wanted: %s", line)
		case isOrdered && state == awaited && line < m.last:
			m.fail("out of order: %s", line)
		}
		m.lines[line], m.last = arrived, line
	}
}

func (m *model) closeReader() {
	if m.reader != nil {
		m.reader.Close()
	}
	m.reader = nil
}

func (m *model) fail(format string, args ...any) {
	m.Helper()
	listing, _ := exec.Command("ls", "-liR", "--full-time", m.dir).Output()
	shown := m.settings
	shown.header = fmt.Sprint(len(m.header))
	m.Fatalf("%.100s\n%+v\n%s\n%s", strings.ReplaceAll(fmt.Sprintf(format, args...), m.dir+"/", ""), shown, strings.Join(m.trace, "\n"), listing)
}

func (m *model) must(err error) {
	m.Helper()
	must(m.T, err)
}

func (*model) Header(*record.Origin) error { return nil }

func (*model) Begin(Piece) error { return nil }

func (m *model) Lines(lines []byte) error {
	_, err := m.got.Write(lines)
	return err
}
