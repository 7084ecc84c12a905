package job

import (
	"math/rand/v2"
	"slices"
	"testing"
)

type running struct {
	*Entry
	host *Host
}

// Whatever fails, in whatever order: slots are respected, no task runs twice at once, a reducer starts
// only when every map's output is on a live host, and the job ends with each part accepted once.
func TestSchedulerUnderRandomFaults(t *testing.T) {
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 1))
		s := &Scheduler{Policy: Policy{Retries: 1 << 30, Even: seed%2 == 0, Shuffles: true}}
		s.Join(s.NewHost("first"), 1+rng.IntN(3))
		var maps []*Entry
		for i := range 30 {
			e := &Entry{Task: Task{Kind: Reduce, Number: i}}
			if i < 20 {
				e.Kind, maps = Map, append(maps, e)
			}
			s.Add(e)
			queueAgain(t, s, e)
		}
		s.Close()
		var attempts []running
		finished, accepted := map[*Entry]*Host{}, 0
		for id := uint64(0); !s.Done(); id++ {
			for e, h := s.Next(); e != nil; e, h = s.Next() {
				unready := func(m *Entry) bool { return finished[m] == nil || finished[m].Lost() }
				if h.Lost() || h.Running > h.Slots || e.Kind == Reduce && (finished[e] != nil || slices.ContainsFunc(maps, unready)) ||
					slices.ContainsFunc(attempts, func(a running) bool { return a.Entry == e }) {
					t.Fatalf("seed %d: %s must not start on %+v", seed, e.Name(), h)
				}
				attempts = append(attempts, running{e, h})
			}
			if len(attempts) == 0 {
				t.Fatalf("seed %d: the job is stuck", seed)
			}
			i := rng.IntN(len(attempts))
			a := attempts[i]
			attempts = slices.Delete(attempts, i, i+1)
			s.End(a.Entry, a.host)
			if a.host.Lost() || rng.IntN(5) == 0 && s.Fail(a.Entry, a.host) {
				queueAgain(t, s, a.Entry)
			} else {
				s.Finish(a.Entry, a.host, id)
				finished[a.Entry] = a.host
				if a.Kind == Reduce {
					accepted++
				}
			}
			changeHosts(t, s, rng)
		}
		if accepted != 10 {
			t.Fatalf("seed %d: %d parts were accepted", seed, accepted)
		}
	}
}

func changeHosts(t *testing.T, s *Scheduler, rng *rand.Rand) {
	t.Helper()
	switch event, h := rng.IntN(40), s.working[rng.IntN(len(s.working))]; {
	case event < 2:
		s.Join(s.NewHost("another"), 1+rng.IntN(3))
	case len(s.working) == 1:
	case event == 2:
		s.Retire(h)
	case event == 3:
		if err := s.Lose(h); err != nil {
			t.Fatal(err)
		}
	}
}

func queueAgain(t *testing.T, s *Scheduler, e *Entry) {
	t.Helper()
	if err := s.Queue(e); err != nil {
		t.Fatal(err)
	}
}

func TestRetriesGoToOtherHosts(t *testing.T) {
	s := &Scheduler{Policy: Policy{Retries: 3}}
	for _, name := range []string{"a", "b", "c"} {
		s.Join(s.NewHost(name), 1)
	}
	e, tried := new(Entry), ""
	s.Add(e)
	for again := true; again; {
		queueAgain(t, s, e)
		_, h := s.Next()
		s.End(e, h)
		tried, again = tried+h.Name, s.Fail(e, h)
	}
	if tried != "abca" {
		t.Errorf("tried %q", tried)
	}
}
