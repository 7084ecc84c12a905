package follow

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/hint"
	"mrtools/internal/sealed"
	"mrtools/internal/store"
)

// forgetAfter is how long the cursors of a source that has gone are kept, in case it comes back.
const forgetAfter = 7 * 24 * time.Hour

var goneFormat = sealed.Format[Source]{Name: "mrtail-gone", Version: 1}

// goneSources remembers the sources that have left the position, in a file that is only added to. Each has a line:
// the XXH64 of its path, the second at which it left, and its sealed form with a TAB for the first LF.
//
// The last line for a path counts, and the position overrides it. A line is synced before the commit that drops its
// source, and repeats what an earlier commit had. So a crash at any point does no harm.
type goneSources struct {
	path   string            // "" if there is no file
	lines  map[uint64][]byte // by hash; nil until the file has been read
	pruned time.Time
}

const goneKeySize = len("0123456789abcdef 001700000000 ")

func parseGoneKey(line []byte) (hash uint64, left time.Time, ok bool) {
	if len(line) <= goneKeySize {
		return 0, left, false
	}
	hash, hashErr := strconv.ParseUint(string(line[:16]), 16, 64)
	second, secondErr := strconv.ParseInt(string(line[17:goneKeySize-1]), 10, 64)
	return hash, time.Unix(second, 0), hashErr == nil && secondErr == nil
}

func (g *goneSources) load() error {
	if g.lines != nil {
		return nil
	}
	var data []byte
	if g.path != "" {
		var err error
		if data, err = os.ReadFile(g.path); err != nil && !isAbsent(err) {
			return store.Named(g.path, err)
		}
	}
	g.lines = map[uint64][]byte{}
	g.note(data)
	return nil
}

func (g *goneSources) note(lines []byte) {
	for line := range bytes.Lines(lines) {
		if hash, left, ok := parseGoneKey(line); ok && time.Since(left) < forgetAfter {
			g.lines[hash] = line
		}
	}
}

// has leaves an error to recall, which follows it.
func (g *goneSources) has(path string) bool {
	return g.load() == nil && g.lines[xxhash.Sum64String(path)] != nil
}

// recall returns nil if the path is not a source that has gone.
func (g *goneSources) recall(path string) (*Source, error) {
	if err := g.load(); err != nil {
		return nil, err
	}
	hash := xxhash.Sum64String(path)
	line := g.lines[hash]
	if line == nil {
		return nil, nil
	}
	s, err := goneFormat.Decode(bytes.Replace(line[goneKeySize:], []byte{'\t'}, []byte{'\n'}, 1))
	if err != nil {
		remedy := cmp.Or(hint.Of(err), "restore the file, or remove it; files that come back are then read from their start")
		return nil, hint.With(store.Named(g.path, err), remedy)
	} else if string(s.Path) != path {
		return nil, nil
	}
	delete(g.lines, hash)
	return s, nil
}

func (g *goneSources) add(sources []*Source) error {
	var lines []byte
	for _, s := range sources {
		if len(s.Cursors) == 0 {
			continue
		}
		data, err := goneFormat.Encode(s)
		if err != nil {
			return err
		}
		data[bytes.IndexByte(data, '\n')] = '\t'
		lines = fmt.Appendf(lines, "%016x %012d %s", xxhash.Sum64String(string(s.Path)), time.Now().Unix(), data)
	}
	if len(lines) == 0 {
		return nil
	}
	if g.path == "" && g.lines == nil {
		g.lines = map[uint64][]byte{}
	}
	if g.lines != nil {
		g.note(lines)
	}
	if time.Since(g.pruned) > time.Hour {
		g.pruned = time.Now()
		maps.DeleteFunc(g.lines, func(_ uint64, line []byte) bool { return isOlder(line, forgetAfter) })
	}
	if g.path == "" {
		return nil
	}
	return store.Named(g.path, g.write(lines))
}

func isOlder(line []byte, age time.Duration) bool {
	_, left, ok := parseGoneKey(line)
	return ok && time.Since(left) > age
}

// write adds to the file or, about once a day, replaces it by one without the lines that have expired.
func (g *goneSources) write(lines []byte) (err error) {
	file, err := os.OpenFile(g.path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	// A crash may have left a part of a line.
	if size, err = store.LinesBack(file, 0, size, 1); err != nil {
		return err
	}
	first := make([]byte, goneKeySize+1)
	if _, err := file.ReadAt(first, 0); err == nil && isOlder(first, forgetAfter+24*time.Hour) {
		return g.rewrite(io.NewSectionReader(file, 0, size), lines)
	}
	if err := file.Truncate(size); err != nil {
		return err
	}
	if _, err := file.WriteAt(lines, size); err != nil {
		return err
	}
	if err := file.Sync(); err != nil || size > 0 {
		return err
	}
	return store.SyncDir(filepath.Dir(g.path))
}

func (g *goneSources) rewrite(stored io.Reader, added []byte) error {
	data, err := io.ReadAll(stored)
	if err != nil {
		return err
	}
	var kept []byte
	for line := range bytes.Lines(data) {
		if !isOlder(line, forgetAfter) {
			kept = append(kept, line...)
		}
	}
	return store.WriteFile(g.path, append(kept, added...))
}
