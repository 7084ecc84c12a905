package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mrtools/internal/clitest"
)

// savedState runs ticks of one job.
type savedState struct {
	*testing.T
	args []string
}

func newSavedState(t *testing.T, args ...string) savedState {
	return savedState{t, append(args, "--state", filepath.Join(t.TempDir(), "state"))}
}

func utcTime(seconds int) string { return time.Unix(int64(seconds), 0).UTC().Format(time.RFC3339) }

func (s savedState) tick(clock int, caughtUp bool, input string, more ...string) string {
	s.Helper()
	cmd := clitest.Command(s.T, "mrreduce", slices.Concat(s.args, more)...)
	cmd.Env = append(cmd.Env, "MR_CLOCK="+utcTime(clock), fmt.Sprint("MR_CAUGHT_UP=", caughtUp))
	result := clitest.Run(s.T, cmd, input)
	if result.Status != 0 {
		s.Fatalf("%v: status %d: %s", cmd.Args, result.Status, result.Stderr)
	}
	return result.Stdout
}

func oneOf[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// keyedValues makes a key, a number and a text. Some seeds get enough keys to fill several runs, and
// others one key too large to merge in memory.
func keyedValues(rng *rand.Rand) func() string {
	keys, width := oneOf(rng, 3, 40, 5000), oneOf(rng, 1, 30, 300)
	return func() string {
		return fmt.Sprintf("k%d\t%d\t%0*d", rng.IntN(keys), rng.IntN(100)-50, width, rng.IntN(3000))
	}
}

func sameLines(t *testing.T, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got+"the end", "\n"), strings.Split(want+"the end", "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("line %d is\n%.200q, want\n%.200q", i+1, gotLines[i], wantLines[i])
		}
	}
}

// Each tick must print what a batch run prints for the records that its keys still have.
func TestTotalsEqualTheBatchAnswer(t *testing.T) {
	clitest.ForSeeds(t, 10, func(t *testing.T, rng *rand.Rand) {
		job := []string{"-k1", "-a", oneOf(rng, "sum:2", "count,collect:3,first:3", "median:2,distinct:3,unique:3", "last:3,mean:2", "collect:2")}
		s, next := newSavedState(t, job...), keyedValues(rng)
		top, ttl := oneOf(rng, 0, 0, 1, 5), oneOf(rng, 0, 4)
		records, changed := map[string]string{}, map[string]int{}
		for clock := range 14 {
			var options []string
			if ttl > 0 && rng.IntN(4) > 0 {
				options = append(options, "--ttl", strconv.Itoa(ttl))
				maps.DeleteFunc(records, func(key, _ string) bool { return clock-changed[key] >= ttl })
			}
			var input, whole strings.Builder
			for range oneOf(rng, 0, 2, 50, 1500) {
				line := next() + "\n"
				key, _, _ := strings.Cut(line, "\t")
				records[key], changed[key] = records[key]+line, clock
				input.WriteString(line)
			}
			var limit []string
			if top > 0 && rng.IntN(6) > 0 {
				limit = []string{"--top", strconv.Itoa(oneOf(rng, top, top, top, 90))}
			}
			for key, lines := range records {
				if limit != nil || changed[key] == clock {
					whole.WriteString(lines)
				}
			}
			got := s.tick(clock, true, input.String(), slices.Concat(options, limit, []string{oneOf(rng, "-S300K", "-S1G")})...)
			sameLines(t, strings.ReplaceAll(got, utcTime(clock)+"\t", ""), clitest.Output(t, whole.String(), "mrreduce", slices.Concat(job, limit)...))
		}
	})
}

// The leaders of --top sink one after another, until none is left.
func TestTopFollowsFallingTotals(t *testing.T) {
	s := newSavedState(t, "-k1", "-a", "sum:2", "--top", "1")
	var input strings.Builder
	for i := range 300 {
		fmt.Fprintf(&input, "%d%s\t%d\n", i, strings.Repeat(" ", i%100/99*3000), i)
	}
	for best := 299; best > 0; best -= 25 {
		if got := strings.Fields(s.tick(0, true, input.String())); !slices.Equal(got[1:], []string{strconv.Itoa(best), strconv.Itoa(best)}) {
			t.Fatalf("got %q, want %d", got, best)
		}
		input.Reset()
		for i := best; i > best-25; i-- {
			fmt.Fprintf(&input, "%d%s\t-1000\n", i, strings.Repeat(" ", i%100/99*3000))
		}
	}
}

// cell is a key in a window.
type cell struct {
	start int
	key   string
}

// windowModel knows every record of every window.
type windowModel struct {
	size, slide int
	all, fresh  map[cell]string
}

func newWindowModel(rng *rand.Rand) (m *windowModel, options []string) {
	m = &windowModel{size: oneOf(rng, 10, 10, 20, 25), slide: 10, all: map[cell]string{}}
	return m, []string{"--time=4", "-k1", "--window", strconv.Itoa(m.size), "--slide", strconv.Itoa(m.slide), "--grace=5"}
}

// feed makes the records of a tick, mostly of the present.
func (m *windowModel) feed(rng *rand.Rand, next func() string, present int) (input string, newest int) {
	var lines strings.Builder
	m.fresh = map[cell]string{}
	for range oneOf(rng, 0, 3, 40, 800) {
		values, at := next(), present-rng.IntN(oneOf(rng, 5, 15, 80))
		key, _, _ := strings.Cut(values, "\t")
		fmt.Fprintf(&lines, "%s\t%d\n", values, at)
		for start := at - at%m.slide; start+m.size > at; start -= m.slide {
			m.all[cell{start, key}] += values + "\n"
			m.fresh[cell{start, key}] += values + "\n"
		}
		newest = max(newest, at)
	}
	return lines.String(), newest
}

// The model says which records each row must have, and a batch run makes the rows.
func TestWindowsEqualTheBatchAnswer(t *testing.T) {
	clitest.ForSeeds(t, 14, func(t *testing.T, rng *rand.Rand) {
		aggregates := oneOf(rng, "count,sum:2", "median:2,unique:3", "collect:3,last:2")
		m, options := newWindowModel(rng)
		revise := oneOf(rng, 0, 30, 1000)
		if revise > 0 {
			options = append(options, "--revise", strconv.Itoa(revise))
		}
		s, next := newSavedState(t, append(options, "-a", aggregates)...), keyedValues(rng)
		var got, labelled strings.Builder
		closed, eventTime, flushed := 0, 0, map[int]bool{}
		for tick := range 16 {
			input, newest := m.feed(rng, next, 500+8*tick)
			before, flushedBefore, caughtUp, flush := closed, maps.Clone(flushed), rng.IntN(4) > 0, tick == 15 || rng.IntN(12) == 0
			eventTime = max(eventTime, newest)
			if caughtUp {
				closed = max(closed, eventTime-5)
			}
			for c, records := range m.all {
				end, status := c.start+m.size, "ontime"
				switch wasClosed := end <= before || flushedBefore[end]; {
				case wasClosed && m.fresh[c] == "", !wasClosed && end > closed && !flush:
					continue
				case wasClosed && revise > 0 && end > before-revise:
					status = "revised"
				case wasClosed:
					status, records = "late", m.fresh[c]
				}
				flushed[end] = true
				for line := range strings.Lines(records) {
					fmt.Fprintf(&labelled, "%s\t%02d %s %s\n", line[:len(line)-1], tick, utcTime(c.start), status)
				}
			}
			more := []string{oneOf(rng, "-S300K", "-S1G")}
			if flush {
				more = append(more, "--flush")
			}
			for line := range strings.Lines(s.tick(9999, caughtUp, input, more...)) {
				fields := strings.Fields(line)
				fmt.Fprintf(&got, "%02d %s %s\t%s\n", tick, fields[0], fields[len(fields)-1], strings.Join(fields[1:len(fields)-1], "\t"))
			}
		}
		sameLines(t, got.String(), clitest.Output(t, labelled.String(), "mrreduce", "-k4,1", "-a", aggregates))
	})
}

// Whatever the clock and the options do, a window is on time once, and its rows add up to its records.
func TestNoRecordIsLostOrRepeated(t *testing.T) {
	clitest.ForSeeds(t, 10, func(t *testing.T, rng *rand.Rand) {
		m, options := newWindowModel(rng)
		s, printed, lastRow := newSavedState(t, options...), map[cell]int{}, map[int]int{}
		next := func() string { return fmt.Sprintf("k%d\t\t", rng.IntN(3)) }
		const ticks = 50
		for tick := 1; tick <= ticks; tick++ {
			clock := 500 + 15*tick + oneOf(rng, 0, 0, 0, 0, 0, -40, 100, 5000)
			input, _ := m.feed(rng, next, clock+oneOf(rng, 0, 0, 0, 200))
			more := strings.Fields(oneOf(rng, "", "--revise=50", "--revise=50", "--revise=9000") + oneOf(rng, "", " --idle=5"))
			if tick == ticks || rng.IntN(15) == 0 {
				more = append(more, "--flush")
			}
			for line := range strings.Lines(s.tick(clock, rng.IntN(5) > 0, input, more...)) {
				fields := strings.Fields(line)
				start, _ := time.Parse(time.RFC3339, fields[0])
				c := cell{int(start.Unix()), fields[1]}
				count, _ := strconv.Atoi(fields[2])
				if fields[3] == "late" {
					count += printed[c]
				}
				if earlier := lastRow[c.start]; count != strings.Count(m.all[c], "\n") || fields[3] == "ontime" && earlier != 0 && earlier != tick {
					t.Fatalf("tick %d prints %q; there are %d records, and the last row was in tick %d", tick, line, strings.Count(m.all[c], "\n"), earlier)
				}
				printed[c], lastRow[c.start] = count, tick
			}
		}
		for c, records := range m.all {
			if printed[c] != strings.Count(records, "\n") {
				t.Fatalf("%v has %d records, and rows for %d", c, strings.Count(records, "\n"), printed[c])
			}
		}
	})
}

// What the old aggregates can supply must carry over, in whatever order they come.
func TestConvertKeepsWhatTheStateHas(t *testing.T) {
	clitest.ForSeeds(t, 6, func(t *testing.T, rng *rand.Rand) {
		s, next := newSavedState(t, "-k1", "--top=9999"), keyedValues(rng)
		var parts [2]strings.Builder
		for i := range 3000 {
			fmt.Fprintln(&parts[i/2900], next())
		}
		s.tick(0, true, parts[0].String(), "-a", "count,stddev:2,median:2,distinct:3,first:3,unique:3,collect:2,collect:3")
		wanted := strings.Split("mean:2,sum:2,p90:2,distinct:3,first:3,unique:3,collect:2,collect:3,collect:3", ",")
		rng.Shuffle(len(wanted), func(i, j int) { wanted[i], wanted[j] = wanted[j], wanted[i] })
		aggregates := "count," + strings.Join(wanted[:3+rng.IntN(6)], ",")
		got := s.tick(0, true, parts[1].String(), "-a", aggregates, "--convert")
		want := clitest.Output(t, parts[0].String()+parts[1].String(), "mrreduce", "-k1", "--top=9999", "-a", aggregates)
		sameLines(t, strings.ReplaceAll(got, utcTime(0)+"\t", ""), want)
	})
}

func TestLargeStatesKeepTheBudget(t *testing.T) {
	clitest.Need(t, "time")
	var input strings.Builder
	for i := range 250_000 {
		fmt.Fprintf(&input, "%d\t%0100d\n", i, i)
	}
	path := clitest.TempFile(t, input.String())
	for job, ending := range map[string]string{
		"-k1 -a count,last:2 --top 1":                                fmt.Sprintf("\t0\t2\t%0100d\n", 0),
		"-a count,distinct:2":                                        "\t500000\t250000\n",
		"--time 1 --window 1s -a sum:1,unique:2 --revise 9d --flush": fmt.Sprintf("\t499998\t%0100d\trevised\n", 249_999),
	} {
		args := newSavedState(t, append(strings.Fields("-f%M mrreduce -S8M "+job), path)...).args
		for tick := range 2 {
			result := clitest.Run(t, clitest.Command(t, "time", args...), "")
			clitest.ExpectPeak(t, job, result.Stderr, 8+32)
			if tick == 1 && !strings.HasSuffix(result.Stdout, ending) {
				t.Fatalf("%s: the output ends in %q", job, result.Stdout[max(0, len(result.Stdout)-200):])
			}
		}
	}
}

// After each tick, the latest rows of each window are the top of all its records so far.
func TestRevisedTopsEqualTheBatchAnswer(t *testing.T) {
	clitest.ForSeeds(t, 6, func(t *testing.T, rng *rand.Rand) {
		m, options := newWindowModel(rng)
		query := []string{"--top=3", "-a", oneOf(rng, "count", "count,collect:2")}
		s := newSavedState(t, slices.Concat(options, query, []string{"--revise=9000"})...)
		next := func() string { return fmt.Sprintf("k%d\t%d\t", rng.IntN(30), rng.IntN(9)) }
		var all strings.Builder
		tops := map[string]string{}
		for tick := range 10 {
			input, _ := m.feed(rng, next, 500+8*tick)
			all.WriteString(input)
			printed := map[string]string{}
			for line := range strings.Lines(s.tick(9999, true, input, []string{"--flush"}[:tick/9]...)) {
				start, _, _ := strings.Cut(line, "\t")
				printed[start] += line[:strings.LastIndexByte(line, '\t')] + "\n"
			}
			maps.Copy(tops, printed)
		}
		want := clitest.Output(t, all.String(), "mrreduce", slices.Concat(options[:len(options)-1], query)...)
		var got strings.Builder
		for _, start := range slices.Sorted(maps.Keys(tops)) {
			got.WriteString(tops[start])
		}
		sameLines(t, got.String(), want)
	})
}
