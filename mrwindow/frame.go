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
	count   int64
	entries *deque.Deque[entry] // those that may yet matter, oldest first
}

// entry is a value that is not empty, and its record's place in the frame.
type entry struct {
	at      window.Time
	value   decimal.Number
	written string // of a time
}

func (f *frame) moves() bool { return f.length != window.Time{} }

func (f *frame) close() { f.entries.Close() }

// advance returns the place of the next record, and the latest place that its frame leaves out.
func (f *frame) advance(c *chunk, row uint32) (at, expired window.Time) {
	f.count++
	if at.Seconds = f.count; f.isTimed {
		at = c.times[row]
	}
	expired = window.Time{Seconds: at.Seconds - f.length.Seconds, Nanos: at.Nanos - f.length.Nanos}
	if expired.Nanos < 0 {
		expired.Seconds, expired.Nanos = expired.Seconds-1, expired.Nanos+int32(time.Second)
	}
	return at, expired
}

// hasExpired reports whether the oldest entry is to be left out.
func (f *frame) hasExpired(expired window.Time) bool {
	if f.entries.Len() == 0 {
		return false
	}
	at := &f.entries.Front().at
	return at.Seconds < expired.Seconds || at.Seconds == expired.Seconds && at.Nanos <= expired.Nanos
}

func bindRunning(b *binder, call *expr.Call, op string) (expr.Result, error) {
	return bindFrame(b, call, op, frame{}, call.Count() > 0)
}

func bindMoving(b *binder, call *expr.Call, op string) (expr.Result, error) {
	last := call.Count() - 1
	var f frame
	if length, isLength := call.Length(last); isLength {
		f.isTimed, f.length = true, window.Time{Seconds: int64(length / time.Second), Nanos: int32(length % time.Second)}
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
