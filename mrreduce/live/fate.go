package live

import (
	"slices"

	"mrtools/internal/aggregate"
	"mrtools/mrreduce/panes"
)

// status is the word that ends a window's row.
type status string

const (
	onTime  status = "ontime"
	revised status = "revised"
	late    status = "late"
)

// status returns what a row of this tick says for a window.
func (c *closer) status(end int64) status {
	switch {
	case !c.before.isClosed(end):
		return onTime
	case c.Revise == 0 || c.before.isForgotten(end):
		return late
	}
	return revised
}

// fate is what a tick does with the windows of a bucket.
type fate struct {
	bucket int64
	known  bool

	due           []panes.Interval // they close now
	late, revised []panes.Interval // they get a row for each key with new records
	noted         bool             // and the marks know it
	needed        bool             // a later tick may print one of them whole
	allLater      bool             // no window of this bucket or a later one is due
	lastEnd       int64
}

// judge makes c.fate that of the bucket of a key, which has records.
func (c *closer) judge(key []byte) {
	f, bucket := &c.fate, aggregate.Window(key)
	if f.known && f.bucket == bucket {
		return
	}
	windows := c.buckets.Windows(key) // newest first
	*f = fate{bucket: bucket, known: true, due: f.due[:0], late: f.late[:0], revised: f.revised[:0], lastEnd: windows[0].End}
	f.allLater = !c.flush && windows[len(windows)-1].End > c.marks.Closed
	for _, w := range slices.Backward(windows) {
		switch s := c.status(w.End); {
		case s == late:
			f.late = append(f.late, w)
			continue
		case s == revised:
			f.revised = append(f.revised, w)
		case c.flush || w.End <= c.marks.Closed:
			f.due = append(f.due, w)
		default:
			f.needed = true
		}
		f.needed = f.needed || c.Revise > 0 && w.End > c.marks.Forgotten
	}
	c.notePrinted(f.due)
}

// noteCorrections is called for a bucket that has new records.
func (c *closer) noteCorrections() {
	if f := &c.fate; !f.noted {
		c.notePrinted(f.late)
		c.notePrinted(f.revised)
		f.noted = true
	}
}

func (c *closer) notePrinted(windows []panes.Interval) {
	const batch = 4096 // a backlog may close any number of windows
	for _, w := range windows {
		c.marks.Printed.add(w.End)
		if len(c.marks.Printed)%batch == 0 {
			c.coarsenPrinted()
		}
	}
}

// coarsenPrinted bounds the marks. It may close more windows, but never one whose records are yet to be printed.
func (c *closer) coarsenPrinted() {
	upTo := c.marks.Closed
	if c.flush {
		upTo = never
	}
	c.marks.Printed = c.marks.Printed.coarsen(upTo)
}
