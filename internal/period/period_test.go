package period

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"mrtools/internal/expr/spec"
	"mrtools/internal/input"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/source"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// lines returns a log whose times run evenly over a length of time.
func lines(from time.Time, length time.Duration, count int) (log []byte) {
	for i := range count {
		log = fmt.Appendf(log, "%s\t%1100d\n", from.Add(length/time.Duration(count)*time.Duration(i)).Format(time.RFC3339), i)
	}
	return log
}

func write(t *testing.T, path string, content []byte, changed time.Time) string {
	t.Helper()
	if filepath.Ext(path) == ".gz" {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		if _, err := w.Write(content); err != nil || w.Close() != nil {
			t.Fatal(err)
		}
		content = packed.Bytes()
	}
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(path, changed, changed); err != nil {
		t.Fatal(err)
	}
	return path
}

func query(since, until time.Time) Query {
	period := spec.Period{Since: since.Format(time.RFC3339), Until: until.Format(time.RFC3339), Field: "1"}
	return Query{Input: input.Options{Format: record.TSV}, Expressions: spec.Options{Period: period}}
}

func narrow(t *testing.T, q Query, paths ...string) []input.Section {
	t.Helper()
	inputs, err := source.Resolve(paths...)
	if err != nil {
		t.Fatal(err)
	}
	sections, err := Narrow(inputs, q)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { Release(sections) })
	return sections
}

func TestALargeLogIsSought(t *testing.T) {
	log := lines(noon, 24*time.Hour, 20_000)
	path := write(t, filepath.Join(t.TempDir(), "log"), log, noon.Add(24*time.Hour))
	sections := narrow(t, query(noon.Add(10*time.Hour), noon.Add(10*time.Hour+15*time.Minute)), path)
	if size := sections[0].To - sections[0].From; size <= 0 || size > int64(len(log)/40) {
		t.Errorf("%d of %d bytes are to be read", size, len(log))
	}
}

func TestLogsThatCatHasJoinedLoseNothing(t *testing.T) {
	r, path := rand.New(rand.NewPCG(1, 2)), filepath.Join(t.TempDir(), "log")
	for range 30 {
		overlap := 24 * time.Hour >> r.IntN(6)
		sizes := []int{16_000, 16_000 >> r.IntN(12)}
		r.Shuffle(2, func(i, j int) { sizes[i], sizes[j] = sizes[j], sizes[i] })
		second := noon.Add(24*time.Hour - overlap)
		log := append(lines(noon, 24*time.Hour, sizes[0]), lines(second, 24*time.Hour, sizes[1])...)
		since := second.Add(time.Duration(r.Int64N(int64(overlap))))
		q := query(since, since.Add(time.Duration(r.Int64N(int64(overlap)))))
		var read input.Section
		if sections := narrow(t, q, write(t, path, log, noon.Add(48*time.Hour))); len(sections) > 0 {
			read = sections[0]
		}
		offset := int64(0)
		for line := range bytes.Lines(log) {
			at := string(line[:len(q.Expressions.Period.Since)])
			isWanted := at >= q.Expressions.Period.Since && at < q.Expressions.Period.Until
			if isWanted && read.To != input.ToEnd && (offset < read.From || offset >= read.To) {
				t.Fatalf("logs of %v lines that overlap by %v: %v leaves out the line at %d, of %s", sizes, overlap, q.Expressions.Period, offset, at)
			}
			offset += int64(len(line))
		}
	}
}

func TestOldFilesArePassedOverOnlyIfTheirTimesHold(t *testing.T) {
	for name, c := range map[string]struct {
		lag  time.Duration // of each file's last change behind its last record
		live string
		want int
	}{
		"as logrotate leaves them":            {0, "log", 1},
		"times in a zone that is ahead":       {9 * time.Hour, "log", 4},
		"only compressed files give no proof": {0, "log.0.gz", 3},
	} {
		dir := t.TempDir()
		var paths []string
		for i, file := range []string{c.live, "log.1.gz", "log.2.gz", "log.3.gz"} {
			end := noon.Add(time.Duration(-i) * 12 * time.Hour)
			paths = append(paths, write(t, filepath.Join(dir, file), lines(end.Add(-12*time.Hour), 12*time.Hour, 200), end.Add(-c.lag)))
		}
		if sections := narrow(t, query(noon.Add(-time.Hour), noon), paths...); len(sections) != c.want {
			t.Errorf("%s: %d files are to be read, want %d", name, len(sections), c.want)
		}
	}
}

func TestARotationDuringTheJobChangesNothing(t *testing.T) {
	dir := t.TempDir()
	older, live := filepath.Join(dir, "log.1"), filepath.Join(dir, "log")
	want := string(lines(noon, time.Hour, 10)) + string(lines(noon.Add(time.Hour), time.Hour, 20))
	write(t, older, lines(noon, time.Hour, 10), noon.Add(time.Hour))
	write(t, live, lines(noon.Add(time.Hour), time.Hour, 20), noon.Add(2*time.Hour))
	in, err := Open([]string{older, live}, query(noon, noon.Add(2*time.Hour)))
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(live, older); err != nil {
		t.Fatal(err)
	}
	var got []byte
	err = pipeline.Each(in, 1, func(block *record.Block) error {
		got = append(got, block.Data...)
		return nil
	})
	if err != nil || in.Close() != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
}
