package follow

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mrtools/internal/codec"
	"mrtools/internal/input"
	"mrtools/internal/record"
)

// rotator writes a log and rotates it in every way, in the steps that real programs take.
// Between two steps it calls pause.
type rotator struct {
	testing.TB
	rng     *rand.Rand
	path    string
	header  string
	pause   func()
	endings []string // of the copies, from .1 on
	written bytes.Buffer
	lock    sync.Mutex // of written
}

func (r *rotator) text() string {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.written.String()
}

func (r *rotator) step(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
	r.pause()
}

// writeSlowly adds to a file in two pieces.
func (r *rotator) writeSlowly(path string, data []byte) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	r.step(err)
	cut := r.rng.IntN(len(data) + 1)
	for _, piece := range [][]byte{data[:cut], data[cut:]} {
		_, err = file.Write(piece)
		r.step(err)
	}
	r.step(file.Close())
}

func (r *rotator) log() {
	var text []byte
	if info, err := os.Stat(r.path); err != nil || info.Size() == 0 {
		text = []byte(r.header)
	}
	for range r.rng.IntN(4) {
		line := fmt.Sprintf("%d%s\n", r.written.Len(), strings.Repeat(".", r.rng.IntN(2)*r.rng.IntN(900)))
		r.lock.Lock()
		r.written.WriteString(line)
		r.lock.Unlock()
		text = append(text, line...)
	}
	r.writeSlowly(r.path, text)
}

func (r *rotator) rotate() {
	content, err := os.ReadFile(r.path)
	if err != nil {
		return
	}
	awaitTick()
	name := func(number int) string { return fmt.Sprintf("%s.%d", r.path, number) }
	for i := len(r.endings); i > 0; i-- {
		r.step(os.Rename(name(i)+r.endings[i-1], name(i+1)+r.endings[i-1]))
	}
	r.endings = append([]string{""}, r.endings...)
	if r.rng.IntN(2) == 0 {
		r.writeSlowly(name(1), content)
		r.step(os.Truncate(r.path, 0))
	} else if r.step(os.Rename(r.path, name(1))); r.rng.IntN(2) == 0 {
		r.writeSlowly(r.path, nil)
	}
	if i := r.rng.IntN(3); i < len(r.endings) && r.endings[i] == "" {
		content, err := os.ReadFile(name(i + 1))
		r.step(err)
		compression := []codec.Codec{codec.Gzip, codec.Zstd}[r.rng.IntN(2)]
		r.endings[i] = compression.Extension()
		r.writeSlowly(name(i+1)+r.endings[i], compression.AppendMember(nil, content))
		r.step(os.Remove(name(i + 1)))
	}
}

// awaitTick puts each rotation in a tick of its own, as any real one is. So a copy is younger than its original,
// however fast the machine is.
func awaitTick() {
	for start := time.Now(); fileClock().Before(start); {
		time.Sleep(time.Millisecond / 2)
	}
}

func (r *rotator) work() {
	for range 30 {
		if r.rng.IntN(3) == 0 {
			r.rotate()
		} else {
			r.log()
		}
	}
}

// consumer polls, now with the same reader and now with a new one.
type consumer struct {
	bytes.Buffer
	rng     *rand.Rand
	path    string
	options Options
	reader  *Reader
}

func (*consumer) Header(*record.Origin) error { return nil }

func (*consumer) Begin(Piece) error { return nil }

func (c *consumer) Lines(lines []byte) error {
	_, err := c.Write(lines)
	return err
}

func (c *consumer) poll() (caughtUp bool, err error) {
	if c.rng.IntN(2) == 0 {
		position, _ := c.reader.Position()
		stored, err := json.Marshal(position)
		position = (Position{})
		if err != nil {
			return false, err
		} else if err := json.Unmarshal(stored, &position); err != nil {
			return false, err
		}
		c.reader.Close()
		c.reader = New([]string{c.path}, position, c.options)
	}
	return c.reader.Poll(c)
}

// checkRotation polls between the rotator's steps or, if racing, at any time.
func checkRotation(t *testing.T, seed uint64, racing bool) {
	t.Helper()
	rng := rand.New(rand.NewPCG(seed, 1))
	r := &rotator{TB: t, rng: rng, path: filepath.Join(t.TempDir(), "app.log"), pause: func() {}}
	r.header = []string{"", "", "k\n", strings.Repeat("k", 2*markWindow) + "\n"}[rng.IntN(4)]
	c := &consumer{rng: rand.New(rand.NewPCG(seed, 2)), path: r.path + []string{"", "*"}[rng.IntN(2)], options: Options{
		Input:   input.Options{Format: record.TSV, Header: r.header != ""},
		Patient: rng.IntN(2) == 0,
		Limit:   int64(rng.IntN(2) * 500),
		Warn:    func(err error) { t.Errorf("seed %d: %v", seed, err) },
	}}
	c.reader = New([]string{c.path}, Position{}, c.options)
	defer func() { c.reader.Close() }()
	poll := func() bool {
		before, _ := c.reader.Position()
		stored, _ := json.Marshal(before)
		caughtUp, err := c.poll()
		if err != nil || !strings.HasPrefix(r.text(), c.String()) {
			listing, _ := exec.Command("ls", "-li", "--full-time", filepath.Dir(r.path)).Output()
			t.Errorf("seed %d: %v, from\n%s\n%s", seed, err, bytes.ReplaceAll(stored, []byte(`{"offset"`), []byte("\n{\"offset\"")), listing)
		}
		return caughtUp || t.Failed()
	}
	r.log()
	poll()
	if racing {
		var stop atomic.Bool
		stopped := make(chan struct{})
		go func() {
			for !stop.Load() && !t.Failed() {
				poll()
			}
			close(stopped)
		}()
		r.work()
		stop.Store(true)
		<-stopped
	} else {
		rarity := 1 + rng.IntN(40)
		r.pause = func() {
			if rng.IntN(rarity) == 0 && !t.Failed() {
				poll()
			}
		}
		r.work()
	}
	for !poll() {
		continue
	}
	if got, want := c.String(), r.written.String(); got != want || t.Failed() {
		numbers := strings.NewReplacer(".", "", "\n", " ", "kk", "")
		t.Fatalf("seed %d:\n got %s\nwant %s", seed, numbers.Replace(got), numbers.Replace(want))
	}
}

func FuzzPollsBetweenTheStepsOfRotation(f *testing.F) {
	for seed := range uint64(100) {
		f.Add(seed)
	}
	f.Add(uint64(968))
	f.Fuzz(func(t *testing.T, seed uint64) { checkRotation(t, seed, false) })
}

func FuzzPollsRacingWithRotation(f *testing.F) {
	for seed := range uint64(100) {
		f.Add(seed)
	}
	for _, seed := range []uint64{300, 101409, 200903, 300245, 601351} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) { checkRotation(t, seed, true) })
}

// interrupted is a sink that lets something happen in the middle of a poll.
type interrupted struct {
	consumer
	atLines func()
}

func (s *interrupted) Lines(lines []byte) error {
	s.atLines()
	return s.consumer.Lines(lines)
}

func TestACopyThatWasEmptyIsJudgedAgainBeforeItIsRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "app.log")
	write := func(ending, text string) { must(t, os.WriteFile(path+ending, []byte(text), 0o666)) }
	write(".2", "y\n")
	write("", "a\n")
	reader := New([]string{path + "*"}, Position{}, Options{Input: input.Options{Format: record.TSV}, Warn: func(err error) { t.Error(err) }})
	defer reader.Close()
	_, err := reader.Poll(&consumer{})
	must(t, err)

	write(".2", "y\nz\n")
	write(".1", "")
	sink := &interrupted{atLines: func() { write(".1", "a\n") }}
	_, err = reader.Poll(sink)
	must(t, err)
	if got := sink.String(); got != "z\n" {
		t.Errorf("got %q, want only the line that is new", got)
	}
}
