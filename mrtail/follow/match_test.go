package follow

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mrtools/internal/codec"
	"mrtools/internal/input"
	"mrtools/internal/record"
)

func TestWaitingCopyWithOnlyAHeaderIsFoundOnceCompressed(t *testing.T) {
	for _, header := range []string{"k\n", strings.Repeat("k", 2*markWindow) + "\n"} {
		path, backlog := filepath.Join(t.TempDir(), "app.log"), strings.Repeat("old\n", 1000)
		must := func(errs ...error) {
			t.Helper()
			if err := errors.Join(errs...); err != nil {
				t.Fatalf("with a header of %d bytes: %v", len(header), err)
			}
		}
		write := func(ending, text string) error { return os.WriteFile(path+ending, []byte(text), 0o666) }
		must(write(".2", header+backlog), write(".1", header), write("", header))
		c := &consumer{rng: rand.New(rand.NewPCG(1, 2)), path: path, options: Options{
			Input: input.Options{Format: record.TSV, Header: true}, Rotated: true, Limit: 500, Warn: func(err error) { must(err) },
		}}
		c.reader = New([]string{path}, Position{}, c.options)
		caughtUp, err := c.poll()
		must(err, write(".1.gz", string(codec.Gzip.AppendMember(nil, []byte(header)))), os.Remove(path+".1"), write("", header+"new\n"))
		for !caughtUp {
			caughtUp, err = c.poll()
			must(err)
		}
		c.reader.Close()
		if c.String() != backlog+"new\n" {
			t.Errorf("with a header of %d bytes, it read %q", len(header), c.String())
		}
	}
}

func TestHeldFileIsNotReadAgainForAnOldCursorWithItsInode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "app.log")
	c := &consumer{reader: New([]string{path}, Position{}, Options{Input: input.Options{Format: record.TSV}, Patient: true})}
	defer c.reader.Close()
	pollAfter := func(errs ...error) {
		t.Helper()
		if _, err := c.reader.Poll(c); errors.Join(append(errs, err)...) != nil {
			t.Fatal(errs, err)
		}
	}
	pollAfter(os.WriteFile(path, []byte("first\n"), 0o666))
	// An empty copy was deleted, and the live file got its inode.
	position, _ := c.reader.Position()
	source := position.Sources[0]
	live := source.Cursors[0]
	source.Cursors = []Cursor{{Role: roleRotated, Path: live.Path + ".2", Birth: 1, Stamp: Stamp{Inode: live.Stamp.Inode}}, live}
	pollAfter(os.Rename(path, path+".1"), os.WriteFile(path, []byte("second\n"), 0o666))
	if c.String() != "first\nsecond\n" {
		t.Errorf("it read %q", c.String())
	}
}

func TestAFileMadeRightAfterAFirstRunIsNew(t *testing.T) {
	options := Options{Input: input.Options{Format: record.TSV}, Start: Start{FromEnd: true}}
	for range 20 {
		dir := t.TempDir()
		first, later := filepath.Join(dir, "a"), filepath.Join(dir, "b")
		must(t, os.WriteFile(first, nil, 0o666))
		must(t, os.Chtimes(first, time.Unix(1, 0), time.Unix(1, 0))) // which spares it the slow sync
		c, r := &consumer{}, New([]string{first}, Position{}, options)
		_, err := r.Poll(c)
		must(t, errors.Join(err, r.Sync(), os.WriteFile(later, []byte("new\n"), 0o666)))
		position, _ := r.Position()
		if _, err := New([]string{first, later}, position, options).Poll(c); err != nil || c.String() != "new\n" {
			t.Fatalf("got %q, %v", c.String(), err)
		}
	}
}

func TestALiveFileThatIsRewrittenWithinOneTickIsKnownByItsContent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "app.log")
	tick := time.Now()
	write := func(ending, text string) error {
		return errors.Join(os.WriteFile(path+ending, []byte(text), 0o666), os.Chtimes(path+ending, tick, tick))
	}
	must(t, write("", "1\n"))
	c, r := &consumer{}, New([]string{path}, Position{}, Options{Input: input.Options{Format: record.TSV}})
	_, err := r.Poll(c)
	must(t, errors.Join(err, write(".2", "1\n"), write("", "2\n"), os.Rename(path, path+".1"), write("", "3\n")))
	if _, err := r.Poll(c); err != nil || c.String() != "1\n2\n3\n" {
		t.Errorf("got %q, %v", c.String(), err)
	}
}

func TestACompressedCopyIsNotTakenForAPlainOneWithItsInode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "app.log")
	write := func(ending, text string) error { return os.WriteFile(path+ending, []byte(text), 0o666) }
	pack := func(ending, text string) error {
		return errors.Join(write(ending+".gz", string(codec.Gzip.AppendMember(nil, []byte(text)))), os.Remove(path+ending))
	}
	must(t, errors.Join(write(".2", "k\n1\n"), write(".1", "k\n"), write("", "k\n2\n")))
	c, r := &consumer{}, New([]string{path}, Position{}, Options{Input: input.Options{Format: record.TSV, Header: true}, Rotated: true})
	_, err := r.Poll(c)
	must(t, errors.Join(err, pack(".1", "k\n"), pack(".2", "k\n1\n")))
	packed, err := statFile(path + ".2.gz")
	must(t, errors.Join(err, packed.open()))
	packed.close()
	position, _ := r.Position()
	headerOnly := &position.Sources[0].Cursors[1]
	headerOnly.Stamp.Inode, headerOnly.Birth = packed.stamp.Inode, packed.birth
	if _, err := r.Poll(c); err != nil || c.String() != "1\n2\n" {
		t.Errorf("got %q, %v", c.String(), err)
	}
}

type everChanging struct{ tracked }

func (*everChanging) poll() error { return errChanged }

func TestAStormOfRotationsDoesNotEndFollowing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := New(nil, Position{}, Options{Patient: true})
		r.activate(&everChanging{tracked{Source: &Source{}, placed: true}})
		_, err := r.Poll(&consumer{})
		if stopped, ok := errors.AsType[*SourceError](err); !ok || stopped.All {
			t.Errorf("got %#v", err)
		}
	})
}
