package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"mrtools/internal/clitest"
	"mrtools/internal/input"
	"mrtools/internal/record"
	"mrtools/mrtail/follow"
)

// What the files of a log have in common.
const (
	nothingShared = "unique"
	sameHead      = "same head"
	sameLines     = "same lines"
)

// model writes a log under one scheme, and knows what its readers must get.
type model struct {
	*world
	scheme
	shared, head string
	scratch      string
	rotations    int
	inFile       int // how many writes the live file has had
	hasBody      bool
	want         strings.Builder
	steps        []string
	readers      []*modelReader

	stdin  io.Writer // of the daemon
	signal func() error
}

// TestEveryLineArrivesOnceUnderEveryScheme takes fresh seeds from $MRTOOLS_SEED.
func TestEveryLineArrivesOnceUnderEveryScheme(t *testing.T) {
	// xz and lz4 are read through mrcat.
	if err := os.Setenv("PATH", clitest.Bin(t)+string(filepath.ListSeparator)+os.Getenv("PATH")); err != nil { //nolint:usetesting // t.Setenv forbids parallel subtests
		t.Fatal(err)
	}
	seed, _ := strconv.ParseUint(os.Getenv("MRTOOLS_SEED"), 10, 64)
	for i, s := range schemes {
		for j, shared := range []string{nothingShared, sameHead, sameLines} {
			t.Run(s.name+"/"+shared, func(t *testing.T) {
				clitest.Need(t, strings.Fields(s.needs+" gzip")...)
				t.Parallel()
				w := &world{T: t, dir: filepath.Join(t.TempDir(), "logs"), rng: rand.New(rand.NewPCG(seed, uint64(3*i+j)))}
				(&model{world: w, scheme: s, shared: shared, scratch: t.TempDir()}).check()
			})
		}
	}
}

func (m *model) check() {
	m.begin()
	for range m.rng.IntN(3) { // copies from before the first run
		m.writeLines()
		m.rotateOnce()
	}
	m.writeLines()
	leavesNoFile := m.write != "" || strings.Contains(m.name, "nocreate") || strings.Contains(m.name, "renamecopy")
	if m.rng.IntN(3) == 0 && !m.primed && !leavesNoFile {
		m.rotateOnce()
	}
	m.pollAll(false)
	for round, rotations := range m.rng.Perm(4) {
		if m.primed && round == 0 {
			m.append("known\n")
			m.pollAll(true)
			m.rotateOnce()
			m.pollAll(true)
		}
		for range rotations {
			m.maybeWrite()
			m.rotateOnce()
		}
		m.maybeWrite()
		m.pollAll(true)
	}
	m.writeLines()
	m.pollAll(true)
}

func (m *model) begin() {
	m.live, m.glob = cmp.Or(m.live, "app.log"), cmp.Or(m.glob, "*")
	m.must(os.Mkdir(m.dir, 0o755))
	m.script(m.setup, "")
	if m.shared == sameHead {
		m.head = strings.Repeat("# the same banner\n", 1+m.rng.IntN(2)*100)
	}
	if m.daemon != nil {
		cmd := m.command(m.daemon[0], m.daemon[1:]...)
		stdin, err := cmd.StdinPipe()
		m.must(err)
		m.must(cmd.Start())
		m.Cleanup(func() { _, _ = stdin.Close(), cmd.Wait() })
		m.stdin, m.signal = stdin, func() error { return cmd.Process.Signal(syscall.SIGALRM) }
	}
	operands := []string{m.glob}
	if !m.onlyGlob {
		operands = append(operands, m.live, m.live)
	}
	for i, operand := range operands {
		r := &modelReader{operand: operand, inOrder: i > 0, real: i == 2 && m.shared == nothingShared}
		r.options = follow.Options{
			Input: input.Options{Format: record.TSV}, Patient: i == 1 || i == 0 && m.rng.IntN(2) == 0, Limit: int64(m.rng.IntN(2) * 700),
			Warn: func(err error) { m.Errorf("%s: %v", operand, err) },
		}
		m.readers = append(m.readers, r)
		m.Cleanup(r.close)
	}
}

func (m *model) script(text, stdin string) {
	m.Helper()
	if text == "" {
		return
	}
	cmd := m.command("bash", "-e", "-c", fmt.Sprintf("n=%d scratch=$0%s%s", m.rotations, schemeHelpers, text), m.scratch)
	if result := clitest.Run(m.T, cmd, stdin); result.Status != 0 {
		m.Fatalf("%s: status %d: %s", text, result.Status, result.Stderr)
	}
}

func (m *model) step(name string) {
	m.steps = append(m.steps, name)
	m.awaitTick(filepath.Join(m.scratch, "tick"))
}

func (m *model) liveSize() int64 {
	info, err := os.Stat(m.path(m.live))
	if err != nil {
		return -1
	}
	return info.Size()
}

func (m *model) append(text string) {
	m.step(fmt.Sprintf("write %d", len(text)))
	m.want.WriteString(text)
	m.inFile++
	switch {
	case m.daemon != nil:
		size := max(m.liveSize(), 0) + int64(len(text))
		_, err := io.WriteString(m.stdin, text)
		m.must(err)
		m.await("the logger's write", func() bool { return m.liveSize() == size })
	case m.write != "":
		m.script(m.write, text)
	default:
		m.addTo(cmp.Or(m.file, m.live), text)
	}
}

func (m *model) writeLines() {
	switch {
	case m.shared == sameLines && m.inFile == 0:
		m.append("ok\n")
	case m.shared == sameLines:
	case m.inFile == 0 && m.head != "":
		m.append(m.head)
		fallthrough
	default:
		m.append(fmt.Sprintf("line %d\nand %d\n", len(m.steps), m.rng.IntN(1000)))
		m.hasBody = true
	}
}

func (m *model) maybeWrite() {
	if m.rng.IntN(4) > 0 {
		m.writeLines()
	} else if m.inFile == 0 && m.head != "" {
		m.append(m.head)
	}
}

func (m *model) rotateOnce() {
	// Nothing tells a file that is truncated and then gets its old bytes and more from one that only grew.
	if m.truncates && m.inFile > 0 && !m.hasBody {
		m.writeLines()
	}
	if m.daemon != nil && m.inFile == 0 {
		return
	}
	m.step("rotate")
	m.script(m.scheme.rotate, "")
	if m.daemon != nil {
		m.must(m.signal())
		m.await("the logger's rotation", func() bool {
			renamed := m.liveSize() == 0
			busy, _ := filepath.Glob(m.path("@*.[ut]"))
			_, err := os.Stat(m.path("previous"))
			return renamed && len(busy) == 0 && err != nil
		})
	}
	m.rotations, m.inFile, m.hasBody = m.rotations+1, 0, false
}

func (m *model) pollAll(compare bool) {
	if m.sync != "" {
		// A file that is mirrored in the tick of its last write looks like one that was written here and moved into place.
		m.step("sync")
		m.script(m.sync, "")
	}
	m.step("poll")
	for _, r := range m.readers {
		got, err := r.poll(m)
		want := m.want.String()
		if !r.inOrder {
			got, want = sortedLines(got), sortedLines(want)
		}
		if err != nil || compare && got != want {
			brief := strings.NewReplacer(m.head+"\x00", "", "# the same banner\n", "#", "\n", ",")
			m.Fatalf("%s (patient: %t, limit: %d), after %q: %v\n got %s\nwant %s\n%s", r.operand, r.options.Patient, r.options.Limit, m.steps, err, brief.Replace(got), brief.Replace(want),
				m.run("find", ".", "-type", "f", "-exec", "stat", "-c", "%i %s born %w, written %y, changed %z %n", "{}", "+"))
		}
	}
	m.want.Reset()
}

func sortedLines(text string) string {
	return strings.Join(slices.Sorted(strings.Lines(text)), "")
}

// modelReader is mrtail itself, a reader that starts anew from a stored position, or one that stays, as under -f.
type modelReader struct {
	bytes.Buffer
	operand       string
	options       follow.Options
	inOrder, real bool
	reader        *follow.Reader
	stored        []byte
}

func (*modelReader) Header(*record.Origin) error { return nil }

func (*modelReader) Begin(follow.Piece) error { return nil }

func (r *modelReader) Lines(lines []byte) error {
	_, err := r.Write(lines)
	return err
}

func (r *modelReader) close() {
	if r.reader != nil {
		r.reader.Close()
	}
}

func (r *modelReader) poll(m *model) (lines string, err error) {
	if r.real {
		result := clitest.Run(m.T, m.command("mrtail", "--state", filepath.Join(m.scratch, "st"), "-c", "cat", r.operand), "")
		if result.Status != 0 || result.Stderr != "" {
			err = fmt.Errorf("mrtail: status %d: %s", result.Status, result.Stderr)
		}
		return result.Stdout, err
	}
	r.Reset()
	for caughtUp := false; !caughtUp && err == nil; {
		if r.reader == nil || !r.options.Patient {
			var position follow.Position
			r.close()
			if r.stored != nil {
				m.must(json.Unmarshal(r.stored, &position))
			}
			r.reader = follow.New([]string{m.path(r.operand)}, position, r.options)
		}
		caughtUp, err = r.reader.Poll(r)
		if position, changed := r.reader.Position(); changed && err == nil {
			r.stored, err = json.Marshal(position)
		}
	}
	return r.String(), err
}
