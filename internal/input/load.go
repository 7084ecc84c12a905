package input

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"sync"

	"mrtools/internal/format"
	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// Load implements pipeline.Source. It does no harm to a block that is already loaded.
func (r *Reader) Load(slot *pipeline.Slot) (err error) {
	f, ok := slot.File.(*file)
	if !ok {
		return nil
	}
	defer func() {
		slot.File = nil
		err = cmp.Or(err, r.release(f))
		r.loading.Done()
	}()
	if f.ranges != nil && slot.To > slot.From {
		err = f.ranges.load(slot)
	}
	if err == nil && f.columnar == nil {
		r.prepareLines(slot)
	}
	if r.syntax != nil || r.StartsRecord != nil || r.use.LineNumbers || f.isDirected {
		err = r.inTurn(f, slot, err)
	}
	if err == nil && f.steps != nil {
		r.convert(f, slot)
	}
	if r.Witness != nil && r.Reads().Quotes && bytes.Contains(slot.Data, record.AppendByte(nil, '\n')) {
		r.Witness.note(func(w *Witness) { w.LineBreaks = true })
	}
	return err
}

func (r *Reader) prepareLines(slot *pipeline.Slot) {
	terminator := r.Format.Terminator
	var hasCR bool
	slot.Lines, hasCR = record.CountLines(slot.Data, terminator)
	if hasCR && terminator == '\n' && !r.Raw && r.syntax == nil {
		if slot.Mapped {
			slot.Buffer = append(enlarge(slot.Buffer[:0], len(slot.Data)), slot.Data...)
			slot.Data, slot.Mapped = slot.Buffer, false
		}
		before := len(slot.Data)
		if slot.Data = DropCarriageReturns(slot.Data); len(slot.Data) < before {
			r.Witness.note(func(w *Witness) { w.DroppedCRs = true })
		}
	}
}

// DropCarriageReturns removes the CRs before each LF from whole lines, in place.
func DropCarriageReturns(lines []byte) []byte {
	kept := lines[:0]
	for len(lines) > 0 {
		end := bytes.IndexByte(lines, '\n')
		line := lines[:end]
		for len(line) > 0 && line[len(line)-1] == '\r' {
			line = line[:len(line)-1]
		}
		kept, lines = append(append(kept, line...), '\n'), lines[end+1:]
	}
	return kept
}

// turns is the step of loading for which blocks go in order: one leaves an unfinished record to the next, and
// the number of its last line.
type turns struct {
	issued  int64
	loading sync.WaitGroup // the blocks that have been claimed, and not yet loaded

	turn    sync.Mutex
	changed sync.Cond
	served  int64
	carry   []byte
	carried format.Open // the records that carry has open
	starts  func(line []byte) bool
	numbers pipeline.LineCounter
}

func (t *turns) nextTicket() int64 {
	t.loading.Add(1)
	t.issued++
	return t.issued
}

// checkEnd refuses an input that ends within a record.
func (r *Reader) checkEnd(f *file, slot *pipeline.Slot) error {
	if f.document != nil && f.document.Unfinished > 0 {
		r.Pieces.Unfinished = append(r.Pieces.Unfinished, Unfinished{f.piece, f.document.Unfinished})
	}
	if r.syntax == nil {
		return nil
	}
	r.loading.Wait()
	unfinished := int64(bytes.Count(r.carry, []byte{'\n'}))
	r.carry = nil
	switch {
	case unfinished == 0:
	case f.shape != nil && f.shape.Open:
		r.Pieces.Unfinished = append(r.Pieces.Unfinished, Unfinished{f.piece, unfinished})
	default: // the record follows the last line that was passed on
		return slot.At(0, r.syntax.Unclosed())
	}
	return nil
}

func (r *Reader) inTurn(f *file, slot *pipeline.Slot, err error) error {
	var whole int
	var open format.Open
	var directive []byte
	if r.syntax != nil && err == nil {
		whole, open = r.wholeRecords(slot.Origin, slot.Data, 0) // nearly always a right guess
	} else if f.isDirected && err == nil {
		directive = bytes.Clone(record.LastDirective(slot.Data))
	}
	r.turn.Lock()
	defer r.turn.Unlock()
	r.changed.L = &r.turn
	for r.served+1 != slot.Ticket {
		r.changed.Wait()
	}
	r.served++
	r.changed.Broadcast()
	slot.LastDirective = f.directive
	if directive != nil {
		f.directive = directive
	}
	switch {
	case err != nil || slot.To < 0:
	case r.syntax != nil:
		if len(r.carry) > 0 {
			whole, open = r.wholeRecords(slot.Origin, slot.Data, r.carried)
		}
		r.carried = open
		err = r.completeRecords(slot, whole, whole > 0)
	case r.StartsRecord != nil:
		if r.starts == nil {
			r.starts = r.StartsRecord()
		}
		whole = LastStart(slot.Data, r.starts)
		err = r.completeRecords(slot, max(whole, 0), whole >= 0)
	}
	r.numbers.Number(&slot.Block)
	return err
}

// endEndsRecord reports whether a record that is open at the end of an input is whole.
func (r *Reader) endEndsRecord(f *file) bool {
	mayGoOn := f.shape != nil && f.shape.Open
	return r.StartsRecord != nil || r.syntax != nil && r.syntax.Unclosed() == nil && !mayGoOn
}

// claimLastRecord gives the slot the record that only the end of its input could complete.
func (r *Reader) claimLastRecord(slot *pipeline.Slot) error {
	r.loading.Wait()
	if len(r.carry) == 0 {
		return io.EOF
	}
	slot.Buffer, r.carry = slices.Grow(r.carry, 2*memory.Padding), nil
	slot.Data, slot.To = slot.Buffer, -1
	return nil
}

// completeRecords makes what follows a slot's whole records the new carry. If the old one has ended, it goes before them.
func (r *Reader) completeRecords(slot *pipeline.Slot, whole int, carryEnded bool) error {
	rest := slot.Data[whole:]
	slot.Data = slot.Data[:whole]
	slot.Lines -= bytes.Count(rest, []byte{'\n'})
	if carryEnded && len(r.carry) > 0 {
		slot.Lines += bytes.Count(r.carry, []byte{'\n'})
		slot.Buffer = slices.Grow(append(r.carry, slot.Data...), 2*memory.Padding)
		slot.Data, slot.Mapped, r.carry = slot.Buffer, false, nil
	}
	r.carry = append(r.carry, rest...)
	if len(r.carry) > record.MaxLine {
		r.carry = nil
		return slot.At(slot.Lines, errLongRecord)
	}
	return nil
}

var errLongRecord = hint.Errorf("look for a quote that is never closed, or a --record-start that no line matches",
	"the record does not end within the limit of 256 MiB")
