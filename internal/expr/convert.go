package expr

import (
	"bytes"
	"errors"
	"math"

	"mrtools/internal/decimal"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/vector"
	"mrtools/internal/window"
)

func readColumn(s *step) {
	t, out := s.table, s.newSpans(s.table.Data)
	firsts, starts := t.Rows, t.Starts[min(s.node.column, len(t.Starts)):]
	for i, row := range s.scope.rows {
		bounds := starts[firsts[row]:][:2]
		out[i] = Span{From: bounds[0], To: bounds[1] - 1}
	}
	for i := 0; s.origin.MarksEmpty && i < len(out); i++ {
		out[i].To = out[i].From + uint32(len(s.origin.Unmarked(t.Data[out[i].From:out[i].To])))
	}
}

func readNumbers(s *step) {
	if !s.readPlain(&s.in[0].texts) {
		s.readAny(&s.in[0].texts)
	}
}

// readPlain is the fast path of reading numbers. It gives up on a batch in which some do not fit units. A step with
// no node only tries, and gives up on junk too.
func (s *step) readPlain(texts *Texts) (ok bool) {
	out := s.newUnits(0, 0)
	scales, seen := vector.Resize(&s.scales, len(out)), shortSummary{everyScale: -1}
	readShort(texts.Data, texts.Spans, out, scales, &seen)
	if seen.anyScale == seen.everyScale && seen.anyScale != notShort {
		s.out.numbers.Scale, s.out.numbers.Bound = int(seen.anyScale), seen.bound
		return true
	}
	if seen.anyScale == notShort {
		seen.bound |= readLong(texts.Data, texts.Spans, out, scales)
	}
	lowest, highest := uint64(math.MaxInt), int64(0) // notShort is neither
	for i, scale := range scales {
		if scale == notShort {
			if out[i], scale, ok = s.readOdd(texts.At(i), i); !ok {
				return false
			}
			scales[i], seen.bound = max(scale, 0), seen.bound|magnitude(out[i])
		}
		lowest, highest = min(lowest, uint64(scale)), max(highest, scale)
	}
	s.out.numbers.Scale, s.out.numbers.Bound = int(highest), seen.bound
	if int64(lowest) < highest || highest > maxScale {
		s.unifyScales(scales, int(highest)-int(lowest))
	}
	return true
}

// unifyScales brings units that each have their own scale to the step's, or else makes them wide.
func (s *step) unifyScales(scales []int64, spread int) {
	numbers := s.out.numbers
	if _, fits := boundOfProduct(numbers.Bound, uint64(decimal.Power(min(spread, maxScale)))); fits && numbers.Scale <= maxScale {
		var bound uint64
		for i, scale := range scales {
			numbers.Units[i] *= decimal.Power(numbers.Scale - int(scale))
			bound |= magnitude(numbers.Units[i])
		}
		s.out.numbers.Bound = bound
		return
	}
	wide := s.newWide()
	for i, scale := range scales {
		wide[i] = decimal.New(numbers.Units[i], int(scale))
	}
	s.out.numbers.Empty = numbers.Empty
	s.narrow()
}

// readOdd reads what the fast paths have left. An empty number, or junk, keeps notShort for its scale.
func (s *step) readOdd(text []byte, i int) (units, scale int64, ok bool) {
	number, err := decimal.Number{}, decimal.ErrEmpty
	if len(text) > 0 {
		number, err = decimal.Parse(text)
	}
	if err != nil {
		return 0, notShort, s.noNumber(i, text, err)
	}
	units, own, small := number.Small()
	return units, int64(own), small && magnitude(units) < maxBound
}

// noNumber makes a row's number empty, and reports whether it has dealt with the cause.
func (s *step) noNumber(i int, text []byte, cause error) bool {
	s.empties()[i] = true
	if s.isMissing(text) {
		return true
	} else if s.node != nil {
		s.failOnText(i, 0, cause, numberRemedy)
	}
	return s.node != nil
}

func (s *step) readAny(texts *Texts) {
	out := s.newWide()
	for i := range out {
		var err error
		if out[i], err = decimal.Parse(texts.At(i)); err != nil {
			s.noNumber(i, texts.At(i), err)
		}
	}
	s.narrow()
}

// numberRemedy is for a time where a number is needed. A field that no expression uses gets the tool's own advice.
func numberRemedy(f *fault, spelling string) string {
	s, text := f.step, f.text
	if !s.node.inExpression || !bytes.ContainsAny(text, digits) {
		return ""
	}
	const compare = `; a day to compare it with is "2026-03-01"`
	parser := window.NewParser("", s.zone, s.now)
	_, err := parser.ParseTime(text)
	if err == nil {
		return "to read it as a time, give time(" + spelling + ")" + compare
	} else if len(window.GuessFormats(text)) > 0 {
		return "to read it as a time, " + parser.Remedy(text, err, spellTime(spelling)) + compare
	}
	return ""
}

var errNoTruth = errors.New("is not a number, true or false")

func readTruth(s *step) {
	texts, out := &s.in[0].texts, s.newTests()
	for i := range out {
		text := texts.At(i)
		if len(text) == 1 && isDigit(text[0]) {
			out[i] = bit(text[0] != '0')
			continue
		}
		if out[i] = bit(bytes.EqualFold(text, []byte("true"))); out[i] == 1 || bytes.EqualFold(text, []byte("false")) {
			continue
		}
		number, err := decimal.Parse(text)
		out[i] = bit(number.Sign() != 0)
		if err != nil && !s.isMissing(text) {
			s.failOnText(i, 0, errNoTruth, func(_ *fault, spelling string) string {
				if !s.origin.IsNamed() && bytes.Equal(s.table.Original(int(s.scope.rows[i])), s.origin.First) {
					return "if this line is a header, use -H; to test that it is not empty, write " + spelling + `!=""`
				}
				return "compare it, as in " + spelling + "==" + quote(shorten(string(text))) + " or " + spelling + `!=""`
			})
		}
	}
}

func dropNulls(s *step) {
	texts := &s.in[0].texts
	out := s.newSpans(texts.Data)
	for i, span := range texts.Spans {
		out[i] = span
		if s.origin.Nulls.Has(texts.At(i)) {
			out[i].To = span.From
		}
	}
}

func testFilled(s *step) {
	texts, out := &s.in[0].texts, s.newTests()
	for i, span := range texts.Spans {
		out[i] = bit(span.To > span.From)
		if byte(memory.Word(texts.Data, int(span.From))) == ' ' {
			out[i] = bit(!record.IsBlank(texts.At(i)))
		}
	}
}
