package follow

import (
	"bytes"
	"path/filepath"
	"slices"
	"time"

	"mrtools/internal/input"
	"mrtools/internal/source"
)

// probe is the text of a file on disk.
type probe struct {
	*file
	survey *survey
	err    error
	ends   map[int64]Mark // by limit
}

// use keeps one copy open at a time, as there may be more of them than descriptors.
func (p *probe) use() {
	if s := p.survey; p.file != s.live && p.file != s.held && p.file != s.probed {
		s.closeProbed()
		s.probed = p.file
	}
}

func (p *probe) note(err error) {
	if p.err == nil || err != nil && !isFileFault(err) {
		p.err = err
	}
}

func (p *probe) holds(mark Mark) bool {
	p.use()
	holds, err := p.hasMark(mark)
	p.note(err)
	return holds
}

func (p *probe) end(limit int64) Mark {
	if mark, known := p.ends[limit]; known {
		return mark
	}
	p.use()
	var mark Mark
	err := p.open()
	if err == nil {
		mark, err = p.endMark(limit)
	}
	p.note(err)
	if p.ends == nil {
		p.ends = map[int64]Mark{}
	}
	p.ends[limit] = mark
	return mark
}

func (p *probe) lines(offset int64) int {
	p.use()
	start := make([]byte, p.end(offset).Offset)
	err := p.open()
	if err == nil && len(start) > 0 {
		_, err = p.ReadAt(start, 0)
	}
	p.note(err)
	return bytes.Count(start, []byte{'\n'})
}

func (p *probe) fault() error { return p.err }

// scan is a survey as reconcile sees it.
type scan struct {
	*survey
	snapshot
	cursors  []Cursor
	strays   map[*entry]stray
	sections map[string]input.Section // see startInPeriod
}

func probeOf(e *entry) *probe {
	p, _ := e.text.(*probe)
	return p
}

// takeSnapshot opens the copies that may have changed, since only an open file tells its birth and its compression.
func (f *family) takeSnapshot(s *survey) *scan {
	r, current := f.reader, f.current()
	sc := &scan{survey: s, cursors: f.Cursors, snapshot: snapshot{
		isNew: !f.placed, isFirstRun: !f.placed && f.first, isReplay: !f.placed && f.replay, isGlob: f.operand.isGlob, isBack: f.isBack,
		hasMoved:   current != nil && f.target == string(f.Path) && filepath.Dir(string(current.Path)) != filepath.Dir(f.target),
		titleLines: r.Input.Skip, since: f.Since, horizon: f.Horizon, forgotten: f.Forgotten, scheme: string(f.Scheme),
		excludes: func(path string) bool { return path != "" && r.Excludes(path) },
	}}
	if r.Input.Header {
		sc.titleLines++
	}
	if !f.placed && !f.first {
		sc.since = f.operand.since.UnixNano()
	}
	if f.held != nil && !s.has(f.held) {
		s.held = f.held
		sc.snapshot.held = sc.describe(f.held, true)
		sc.files = append(sc.files, sc.snapshot.held)
	}
	isRoutine := current != nil && s.live != nil && s.live.is(current)
	for _, copied := range s.copies {
		e := sc.describe(copied, !copied.isUnchanged)
		e.isNamed = !copied.isUnchanged && r.isNamed(copied.path)
		sc.files, isRoutine = append(sc.files, e), isRoutine && copied.isUnchanged
	}
	if s.live != nil {
		sc.snapshot.live = sc.describe(s.live, false)
		sc.files = append(sc.files, sc.snapshot.live)
	}
	f.describeStrays(sc)
	if !isRoutine && f.placed {
		sc.cursors = slices.Concat(r.gone.of(f.Source), f.Cursors)
	}
	return sc
}

func (f *family) describeStrays(sc *scan) {
	for _, found := range f.findStrays(sc.survey) {
		e := sc.describe(found.file, found.head == nil)
		e.kinship = found.kinship()
		e.extendsName = extendsName(filepath.Base(found.path), filepath.Base(found.live))
		e.isBackup = isBackupName(filepath.Base(found.path), filepath.Base(found.live))
		if other, isSource := f.reader.active[found.path].(*family); isSource {
			e.isSource, e.isUnread = true, other.hasReadNothing()
		} else if f.offered != nil && plainName(found.path) == string(f.offered.Path) {
			e.isSource, e.isUnread = true, true
		}
		if sc.strays == nil {
			sc.strays = map[*entry]stray{}
		}
		sc.snapshot.strays, sc.strays[e] = append(sc.snapshot.strays, e), found
	}
}

func (sc *scan) describe(f *file, mustOpen bool) *entry {
	p := &probe{file: f, survey: sc.survey}
	if mustOpen {
		p.use()
		p.note(f.loadHead())
	}
	return &entry{listedFile: f.listedFile, text: p, stamp: f.stamp, birth: f.birth, changed: f.changedAt, compressed: f.compressed}
}

// decide returns reconcile's decisions, unless a file has changed under it. A stray that cannot be read proves nothing.
func (sc *scan) decide() ([]decision, error) {
	decisions := reconcile(sc.cursors, &sc.snapshot, time.Now())
	sc.closeProbed()
	for _, e := range sc.files {
		if err := e.fault(); err != nil && (e == sc.snapshot.live || !isFileFault(err)) {
			return nil, err
		}
	}
	return decisions, nil
}

// isNamed reports whether an operand stands for a path.
func (r *Reader) isNamed(path string) bool {
	if r.named[path] {
		return true
	}
	dir, name := filepath.Split(path)
	return slices.ContainsFunc(r.operands, func(o *operand) bool {
		return o.isGlob && slices.Contains(o.dirs, filepath.Clean(dir)) && source.Match(filepath.Base(o.text), name)
	})
}
