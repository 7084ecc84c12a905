package mrwindow

import (
	"slices"
	"strings"
	"time"

	"mrtools/internal/decimal"
	"mrtools/internal/expr"
	"mrtools/internal/window"
	"mrtools/mrwindow/deque"
)

// frame is the records that running_OP or moving_OP covers: the key's up to the present one, or only the latest.
// Records are counted as if each took a second.
type frame struct {
	length  window.Time // 0 for all
	isTimed bool
	seen    int64               // records before the chunk at hand
	entries *deque.Deque[entry] // those that may yet matter, oldest first
}

// entry is a value that is not empty, and its record's place in the frame.
type entry struct {
	at      window.Time
	value   decimal.Number
	written string // of a time
}

func (f *frame) moves() bool { return f.length.Seconds > 0 || f.length.Nanos > 0 }

func (f *frame) close() { f.entries.Close() }

// place returns that of a chunk's ith record.
func (f *frame) place(c *chunk, i int) window.Time {
	if f.isTimed {
		return c.times[c.rows[i]]
	}
	return window.Time{Seconds: f.seen + int64(i)}
}

// leavesOut reports whether the frame of the record at one place starts after another.
func (f *frame) leavesOut(at, earlier window.Time) bool {
	seconds, nanos := at.Seconds-earlier.Seconds-f.length.Seconds, at.Nanos-earlier.Nanos-f.length.Nanos
	return seconds > 1 || seconds >= 0 && seconds*int64(time.Second)+int64(nanos) >= 0
}

// leavesOutOldest is leavesOut for the first entry, if there is one.
func (f *frame) leavesOutOldest(at window.Time) bool {
	return f.entries.Len() > 0 && f.leavesOut(at, f.entries.Front().at)
}

func bindRunning(b *binder, call *expr.Call, op string) (expr.Result, error) {
	return bindFrame(b, call, op, frame{}, call.Count() > 0)
}

func bindMoving(b *binder, call *expr.Call, op string) (expr.Result, error) {
	last := call.Count() - 1
	var f frame
	if length, isLength := call.Length(last); isLength {
		f.isTimed = true
		f.length = window.Time{Seconds: int64(length / time.Second), Nanos: int32(length % time.Second)}
	} else if records, isWhole := call.WholeConstant(last); isWhole {
		f.length.Seconds = max(records, 0)
	}
	switch {
	case !f.moves():
		return expr.Result{}, call.Mistake(last, "write "+call.Name+"(x,7) for 7 records, or "+call.Name+"(x,7d) for 7 days",
			"want a number of records or a length of time, above zero")
	case f.isTimed && b.Order == "":
		return expr.Result{}, call.Mistake(last, "name the field with the time, as in --order day", "a length of time needs --order")
	}
	b.usesTimes = b.usesTimes || f.isTimed
	return bindFrame(b, call, op, f, last > 0)
}

func bindFrame(b *binder, call *expr.Call, op string, f frame, hasValue bool) (expr.Result, error) {
	kind, _, _ := strings.Cut(call.Name, "_")
	switch {
	case !slices.Contains([]string{"count", "sum", "mean", "min", "max"}, op):
		return expr.Result{}, call.Mistake(expr.WholeCall, kind+"_OP takes count, sum, mean, min and max; group_OP takes every aggregate", "there is no function "+call.Name)
	case !hasValue && op != "count":
		return expr.Result{}, call.CheckCount(call.Count()+1, call.Count()+1)
	case op == "min" || op == "max":
		return bindExtreme(b, call, f, op == "max"), nil
	}
	return bindSum(b, call, op, f, hasValue), nil
}
