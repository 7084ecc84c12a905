package driver

import (
	"context"
	"testing"
)

func TestOnlySoManyTasksGetAheadOfASlowOne(t *testing.T) {
	o, slow := newOrder(), new(work)
	o.append(slow)
	slow.Running = 1
	written := make(chan error)
	go func() {
		written <- o.each(context.Background(), func(*work) error { return nil }, func() error { return nil })
	}()
	<-o.moved
	for i := range mostUnwritten {
		if o.full() != nil {
			t.Fatalf("only %d tasks got ahead", i)
		}
		w := new(work)
		o.append(w)
		o.fill(w.place)
	}
	if o.full() == nil {
		t.Error("more tasks may start")
	}
	if slow.Running = 0; o.full() != nil {
		t.Error("the slow task cannot be tried again")
	}
	o.fill(slow.place)
	o.close()
	if err := <-written; err != nil || o.full() != nil {
		t.Errorf("tasks still have to wait once all is written: %v", err)
	}
}
