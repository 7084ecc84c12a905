package mrmap

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"sync"

	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

func (p *plan) addCSVReader(in *input.Reader) {
	separator := p.csvSeparator()
	source := &csvSource{lines: in}
	source.turn.L = &source.mu
	source.scanners.New = func() any { return &csvScanner{separator: separator} }
	p.source = source
	p.add(nil, func() stage { return (&csvConverter{csvScanner: csvScanner{separator: separator}}).run })
}

// csvSource makes blocks of whole records from blocks of whole lines. A record that a block leaves open
// is carried over to the next, so the blocks take turns for that step.
type csvSource struct {
	lines    *input.Reader
	scanners sync.Pool

	mu     sync.Mutex
	turn   sync.Cond
	next   int64
	carry  []byte
	origin *record.Origin // of carry
}

// Claim implements pipeline.Source.
func (s *csvSource) Claim(slot *pipeline.Slot) error {
	err := s.lines.Claim(slot)
	if errors.Is(err, io.EOF) {
		return s.inTurn(slot, func() error {
			if len(s.carry) > 0 {
				return s.unclosed(slot, errOpenQuote)
			}
			return err
		})
	}
	return err
}

// Load implements pipeline.Source.
func (s *csvSource) Load(slot *pipeline.Slot) error {
	scanner, _ := s.scanners.Get().(*csvScanner)
	defer s.scanners.Put(scanner)
	err := s.lines.Load(slot)
	whole := len(slot.Data)
	if err == nil && bytes.IndexByte(slot.Data, '"') >= 0 {
		whole = scanner.wholeRecords(slot.Data, false) // nearly always a right guess
	}
	return s.inTurn(slot, func() error {
		switch {
		case len(s.carry) > 0 && s.origin != slot.Origin:
			return s.unclosed(slot, errOpenQuote)
		case err != nil:
			return err
		case len(s.carry) > 0:
			whole = scanner.wholeRecords(slot.Data, true)
		}
		if s.shift(slot, whole); len(s.carry) > record.MaxLine {
			return s.unclosed(slot, hint.With(errors.New("a quote is not closed within the limit of 256 MiB"), hint.Of(errOpenQuote)))
		}
		return nil
	})
}

func (s *csvSource) inTurn(slot *pipeline.Slot, step func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.next != slot.Seq {
		s.turn.Wait()
	}
	s.next++
	s.turn.Broadcast()
	return step()
}

// shift puts the carry before the slot's whole records, and makes the rest the new carry.
func (s *csvSource) shift(slot *pipeline.Slot, whole int) {
	rest := slot.Data[whole:]
	slot.Data, s.origin = slot.Data[:whole], slot.Origin
	slot.Lines -= bytes.Count(rest, []byte{'\n'})
	if whole > 0 && len(s.carry) > 0 {
		slot.Lines += bytes.Count(s.carry, []byte{'\n'})
		slot.Data, s.carry = slices.Grow(append(s.carry, slot.Data...), memory.Padding), nil
	}
	s.carry = append(s.carry, rest...)
}

// unclosed places err on the carried record, which follows the last line that was passed on.
func (s *csvSource) unclosed(slot *pipeline.Slot, err error) error {
	slot.Origin, s.carry = s.origin, nil
	return slot.At(0, err)
}

// csvHead is the input.Syntax of CSV.
type csvHead struct {
	scanner csvScanner
	guessed bool // that the separator is a comma
}

func (h *csvHead) Continues(line []byte, continued bool) bool { return h.scanner.scan(line, continued) }

func (h *csvHead) Convert(stored []byte, isHeader bool) ([]byte, error) {
	if h.guessed {
		if err := checkComma(stored); err != nil {
			return nil, err
		}
	}
	data := append(append(make([]byte, 0, len(stored)+1+memory.Padding), bytes.TrimSuffix(stored, []byte{'\n'})...), '\n')
	in, out := record.Block{Origin: &record.Origin{}, Data: data}, record.Block{}
	err := errOpenQuote
	if converter := (csvConverter{csvScanner: h.scanner}); !converter.scan(data, false) {
		err = errors.Unwrap(converter.run(&in, &out))
	}
	if !isHeader {
		err = nil // it comes up again with the record's block, where it can be skipped
	}
	return bytes.TrimSuffix(out.Data, []byte{'\n'}), err
}

// quotedOrDecimal matches what hides or mimics a separator.
var quotedOrDecimal = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|\d,\d+(?:[;\t\s]|$)`) })

// checkComma refuses a record that another separator explains better than a comma does.
func checkComma(stored []byte) error {
	if !bytes.ContainsAny(stored, ";\t") {
		return nil
	}
	bare := quotedOrDecimal().ReplaceAllFunc(stored, func(match []byte) []byte { return match[len(match)-1:] })
	name, option := "semicolons", "-t';'"
	switch {
	case bytes.IndexByte(bare, ',') >= 0:
		return nil
	case bytes.IndexByte(bare, '\t') >= 0:
		name, option = "TABs", `-t'\t'`
	case bytes.IndexByte(bare, ';') < 0:
		return nil
	}
	return hint.Errorf("use "+option+"; or, if commas are meant, -t,", "the fields seem to be separated by %s: %s", name, record.Excerpt(bytes.TrimRight(stored, "\r\n")))
}
