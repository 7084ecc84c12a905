package job

import (
	"testing"
	"time"
)

func TestRace(t *testing.T) {
	for name, c := range map[string]struct {
		kind    Kind
		size    int64
		elapsed time.Duration
		leaves  bool
		want    bool
	}{
		"slow":               {Map, 100, 2 * time.Second, false, true},
		"on time":            {Map, 100, 1400 * time.Millisecond, false, false},
		"slow, but larger":   {Map, 300, 4 * time.Second, false, false},
		"a reducer":          {Reduce, 0, 2 * time.Second, false, true},
		"a part that's left": {Reduce, 0, time.Hour, true, false},
		"a task of a list":   {Each, 0, time.Hour, false, false},
	} {
		s, began := &Scheduler{Policy: Policy{Leaves: c.leaves}}, time.Now()
		fast, slow := s.NewHost("fast"), s.NewHost("slow")
		s.Join(slow, 2)
		s.Join(fast, 2)
		s.Close()
		e := &Entry{Task: Task{Kind: c.kind}}
		for _, h := range []*Host{fast, slow} {
			Try{Entry: e, Host: h, Size: 100, Began: began}.Succeeded(began.Add(time.Second))
		}
		s.begin(e, slow)
		running := []Try{{Entry: e, Host: slow, Size: c.size, Began: began}}
		if _, on := s.Race(running, began.Add(c.elapsed)); on == slow || (on == fast) != c.want {
			t.Errorf("%s: raced on %v", name, on)
		}
		if _, on := s.Race(running, began.Add(c.elapsed)); on != nil {
			t.Errorf("%s: raced twice", name)
		}
	}
}
