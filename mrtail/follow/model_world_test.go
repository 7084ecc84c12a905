package follow

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mrtools/internal/codec"
)

// The ways in which the model's log is rotated.
type (
	naming  string
	method  string
	packing string
	mirror  string
)

const (
	counted    naming = "app.log.N"
	countedExt naming = "app.N.log"
	countingUp naming = "app-N.log, rising"
	dated      naming = "app.log-DATE"
	hashed     naming = "app.log.HEX"
	inOldDir   naming = "old/app.log.N"

	create       method = "create"
	nocreate     method = "nocreate"
	copytruncate method = "copytruncate"
	renamecopy   method = "renamecopy"

	unpacked      packing = "plain"
	packed        packing = "gzip"
	packedLater   packing = "gzip, delayed"
	packedNewTime packing = "gzip with a new time"

	noMirror      mirror = ""
	mirrorRenames mirror = "rsync"
	mirrorInPlace mirror = "rsync --inplace"
)

// generation is one file's worth of a log.
type generation struct {
	path   string // relative; "" while it is away
	number int
	lines  []string
	isSeen bool // a whole poll has come after its rotation
}

// modelLog is a log with its copies, newest first.
type modelLog struct {
	*model
	name      string
	naming    naming
	live      generation
	copies    []*generation
	rotations int
	hasHeader bool
}

func (l *modelLog) write(lines int) {
	text := ""
	if !l.hasHeader {
		text, l.hasHeader = l.header, true
	}
	for range lines {
		l.lineCount++
		line := fmt.Sprintf("%s %04d%s\n", l.name, l.lineCount, strings.Repeat(".", l.padding*l.rng.IntN(2)))
		l.live.lines, text = append(l.live.lines, line), text+line
		l.expect(l, line)
	}
	file, err := os.OpenFile(l.origin(l.name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	l.must(err)
	_, err = file.WriteString(text)
	l.must(err)
	l.must(file.Close())
	l.step("write %d lines to %s", lines, l.name)
}

func (l *modelLog) nameOf(g *generation, age int) string {
	stem := strings.TrimSuffix(l.name, ".log")
	switch l.naming {
	case countedExt:
		return fmt.Sprintf("%s.%d.log", stem, age)
	case countingUp:
		return fmt.Sprintf("%s-%d.log", stem, g.number)
	case dated:
		return l.name + time.Date(2026, 12, 27+g.number, 0, 0, 0, 0, time.UTC).Format("-20060102")
	case hashed:
		return fmt.Sprintf("%s.%06x", l.name, uint32(g.number)*0x9e3779b1>>8)
	case inOldDir:
		return fmt.Sprintf("old/%s.%d", l.name, age)
	}
	return fmt.Sprintf("%s.%d", l.name, age)
}

// rotate takes the steps that logrotate does. A poll may fall between any two.
func (l *modelLog) rotate() {
	content, err := os.ReadFile(l.origin(l.name))
	if err != nil {
		return
	}
	if len(l.copies) >= l.keep && !l.copies[l.keep-1].isSeen {
		l.poll()
	}
	l.rotations++
	for i, g := range slices.Backward(l.copies) {
		to := l.nameOf(g, i+2) + strings.TrimPrefix(g.path, plainName(g.path))
		if to != g.path {
			l.must(os.Rename(l.origin(g.path), l.origin(to)))
			g.path = to
		}
	}
	l.pause("shift the copies of %s", l.name)
	if l.packing == packedLater && len(l.copies) > 0 {
		l.pack(l.copies[0], true)
	}
	g := &generation{number: l.rotations, lines: l.live.lines}
	g.path = l.nameOf(g, 1)
	switch l.method {
	case copytruncate:
		l.copySlowly(g.path, content)
		l.must(os.Truncate(l.origin(l.name), 0))
	case renamecopy:
		l.must(os.Rename(l.origin(l.name), l.origin(l.name+".tmp")))
		l.must(os.WriteFile(l.origin(l.name), nil, 0o666))
		l.pause("rename to .tmp")
		l.copySlowly(g.path, content)
		l.must(os.Remove(l.origin(l.name + ".tmp")))
	default:
		l.must(os.Rename(l.origin(l.name), l.origin(g.path)))
		if l.method == create {
			l.pause("rename to %s", g.path)
			l.must(os.WriteFile(l.origin(l.name), nil, 0o666))
		}
	}
	l.live, l.hasHeader, l.copies = generation{}, false, slices.Insert(l.copies, 0, g)
	l.pause("rotate to %s", g.path)
	if l.packing == packed || l.packing == packedNewTime {
		l.pack(g, l.packing == packed)
	}
	for len(l.copies) > l.keep {
		oldest := l.copies[len(l.copies)-1]
		l.must(os.Remove(l.origin(oldest.path)))
		l.noteRemoval(oldest)
		l.copies = l.copies[:len(l.copies)-1]
	}
	l.step("end the rotation")
}

func (m *model) copySlowly(name string, content []byte) {
	file, err := os.Create(m.origin(name))
	m.must(err)
	cut := m.rng.IntN(len(content) + 1)
	for _, piece := range [][]byte{content[:cut], content[cut:]} {
		_, err = file.Write(piece)
		m.must(err)
		m.pause("copy %d bytes to %s", len(piece), name)
	}
	m.must(file.Close())
}

func (m *model) pack(g *generation, keepsTime bool) {
	if !isNamedCompressed(g.path) {
		content, err := os.ReadFile(m.origin(g.path))
		m.must(err)
		m.convert(g, g.path+".gz", codec.Gzip.AppendMember(nil, content), keepsTime)
	}
}

func (m *model) unpack(g *generation, keepsTime bool) {
	content, err := os.ReadFile(m.origin(g.path))
	m.must(err)
	text, err := gzip.NewReader(bytes.NewReader(content))
	m.must(err)
	content, err = io.ReadAll(text)
	m.must(err)
	m.convert(g, plainName(g.path), content, keepsTime)
}

func (m *model) convert(g *generation, to string, content []byte, keepsTime bool) {
	m.must(os.WriteFile(m.origin(to), content, 0o666))
	if keepsTime {
		m.copyTime(m.origin(g.path), m.origin(to))
	}
	for _, line := range g.lines {
		if !keepsTime && m.lines[line] == past {
			m.lines[line] = optional
		}
	}
	m.pause("make %s of %s", to, g.path)
	m.must(os.Remove(m.origin(g.path)))
	g.path = to
	m.step("remove the input")
}

func (m *model) copyTime(from, to string) {
	modified := m.timeOf(from)
	m.must(os.Chtimes(to, modified, modified))
}

// backUp copies the live file, as cp or cp -p does.
func (l *modelLog) backUp(name string) {
	content, err := os.ReadFile(l.origin(l.name))
	if err != nil {
		return
	}
	if isNamedCompressed(name) {
		content = codec.Gzip.AppendMember(nil, content)
	}
	l.must(os.WriteFile(l.origin(name), content, 0o666))
	keepsTime := l.rng.IntN(2) == 0
	if keepsTime {
		l.copyTime(l.origin(l.name), l.origin(name))
	}
	l.step("back up to %s, keeping the time: %t", name, keepsTime)
}

// takeAwayAndRestore lets a poll miss a copy that has been read.
func (m *model) takeAwayAndRestore(g *generation) {
	away := filepath.Join(m.root, "away")
	m.must(os.Rename(m.origin(g.path), away))
	m.noteRemoval(g)
	m.step("take %s away", g.path)
	m.poll()
	content, err := os.ReadFile(away)
	m.must(err)
	m.must(os.WriteFile(m.origin(g.path), content, 0o666))
	m.copyTime(away, m.origin(g.path))
	m.step("restore it")
}

// synchronize does what rsync -a --delete does, but that it compares content where rsync would trust size and time.
func (m *model) synchronize() {
	if m.mirror == noMirror {
		return
	}
	awaitTick() // a transfer takes time
	m.must(filepath.WalkDir(m.origin(""), func(from string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		to := filepath.Join(m.dir, strings.TrimPrefix(from, m.origin("")))
		content, err := os.ReadFile(from)
		modified := m.timeOf(from).Add(m.remoteClock)
		if old, oldErr := os.ReadFile(to); oldErr != nil || !bytes.Equal(old, content) || !modified.Equal(m.timeOf(to)) {
			written := to
			if m.mirror == mirrorRenames {
				written = filepath.Join(filepath.Dir(to), ".partial")
			}
			m.must(os.WriteFile(written, content, 0o666))
			m.must(os.Chtimes(written, modified, modified))
			m.must(os.Rename(written, to))
		}
		return err
	}))
	m.must(filepath.WalkDir(m.dir, func(to string, _ fs.DirEntry, err error) error {
		if err == nil && !exists(m.origin(strings.TrimPrefix(to, m.dir))) {
			return os.Remove(to)
		}
		return err
	}))
}

func (m *model) timeOf(path string) time.Time {
	info, err := os.Stat(path)
	m.must(err)
	return info.ModTime()
}
