package driver

import (
	"testing"
)

func TestOnlySoManyTasksGetAheadOfASlowOne(t *testing.T) {
	o, slow := newOrder(), new(work)
	o.insert(slow, nil)
	slow.Running = 1
	for i := range mostUnwritten {
		if o.full() {
			t.Fatalf("only %d tasks got ahead", i)
		}
		w := new(work)
		o.insert(w, nil)
		o.finish(w)
	}
	if !o.full() {
		t.Error("more tasks may start")
	}
	slow.Running = 0
	if o.full() {
		t.Error("the slow task cannot be tried again")
	}
	o.finish(slow)
	o.close()
	for left := 1 + mostUnwritten; left >= 0; left-- {
		if w, err := o.head(t.Context(), nil); err != nil || (w == nil) != (left == 0) {
			t.Fatalf("with %d tasks left, the head is %v: %v", left, w, err)
		} else if w != nil {
			o.drop()
		}
	}
	if o.full() {
		t.Error("tasks still have to wait once all is written")
	}
}
