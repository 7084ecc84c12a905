package expr

import (
	"bytes"
	"errors"
	"slices"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/window"
)

func readColumn(s *step) {
	t, out := s.table, s.newSpans(s.table.Data)
	firsts, starts := t.Rows, t.Starts[min(s.node.column, len(t.Starts)):]
	for i, row := range s.scope.rows {
		bounds := starts[firsts[row]:][:2]
		out[i] = Span{bounds[0], bounds[1] - 1}
	}
}

func readNumbers(s *step) {
	if !s.readPlain(&s.in[0].texts) {
		s.readAny(&s.in[0].texts)
	}
}

// readPlain is the fast path of reading numbers. It gives up on a batch that does not fit units at one scale, or
// that has junk.
func (s *step) readPlain(texts *Texts) (ok bool) {
	out := s.newUnits(0, 0)
	scales, seen := resize(&s.scales, len(out)), shortSummary{everyScale: -1}
	readShort(texts.Data, texts.Spans, out, scales, &seen)
	if seen.anyScale == seen.everyScale && seen.anyScale != notShort {
		s.out.numbers.Scale, s.out.numbers.Bound = int(seen.anyScale), seen.bound
		return true
	}
	lowest, highest := int64(maxScale), int64(0)
	for i, scale := range scales {
		if scale == notShort {
			if out[i], scale, ok = s.readOdd(texts.At(i), i); !ok {
				return false
			}
			scales[i], seen.bound = max(scale, 0), seen.bound|magnitude(out[i])
		}
		lowest, highest = int64(min(uint64(lowest), uint64(scale))), max(highest, scale) // an empty number is neither
	}
	if lowest < highest {
		if _, ok := boundOfProduct(seen.bound, uint64(decimal.Power(int(highest-lowest)))); !ok {
			return false
		}
		seen.bound = 0
		for i, scale := range scales {
			out[i] *= decimal.Power(int(highest - scale))
			seen.bound |= magnitude(out[i])
		}
	}
	s.out.numbers.Scale, s.out.numbers.Bound = int(highest), seen.bound
	return true
}

// readOdd reads a number that is not short. An empty one has a scale of -1.
func (s *step) readOdd(text []byte, i int) (units, scale int64, ok bool) {
	if units, scale, ok := decimal.ParseSmall(text); ok {
		return units, int64(scale), true
	}
	if s.isMissing(text) {
		s.empties()[i] = true
		return 0, -1, true
	}
	return 0, 0, false
}

func (s *step) readAny(texts *Texts) {
	out := s.newWide()
	for i := range out {
		var err error
		if out[i], err = decimal.Parse(texts.At(i)); err == nil {
			continue
		}
		if s.empties()[i] = true; !s.isMissing(texts.At(i)) {
			s.failOnText(i, 0, err, s.numberRemedy)
		}
	}
	s.narrow()
}

// numberRemedy is for a time where a number is needed. A field that no expression uses gets the tool's own advice.
func (s *step) numberRemedy(spelling string, text []byte) string {
	if !s.node.inExpression || !bytes.ContainsAny(text, digits) {
		return ""
	}
	const compare = `; in --if, a day to compare it with is time("2026-03-01")`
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
		if out[i] = bit(number.Sign() != 0); err != nil && !s.isMissing(text) {
			s.failOnText(i, 0, errNoTruth, func(spelling string, text []byte) string {
				if s.origin.Header == nil && bytes.Equal(s.table.Original(int(s.scope.rows[i])), s.origin.First) {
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
		if out[i] = span; s.origin.Nulls.Has(texts.At(i)) {
			out[i].To = span.From
		}
	}
}

func testFilled(s *step) {
	texts, out := &s.in[0].texts, s.newTests()
	for i, span := range texts.Spans {
		if out[i] = bit(span.To > span.From); byte(memory.Word(texts.Data, int(span.From))) == ' ' {
			out[i] = bit(!record.IsBlank(texts.At(i)))
		}
	}
}

// printNumbers writes its first argument with at least as many decimals as its second says.
func printNumbers(s *step) {
	numbers := &s.in[0].numbers
	data, spans := s.newTexts()
	least, isConstant := wholeConstant(s.node.args[1])
	if least = max(least, 0); isConstant && numbers.Wide == nil && decimal.Printable(numbers.Bound, numbers.Scale, int(least)) {
		data = slices.Grow(data, len(spans)*decimal.PrintRoom)
		data = data[:printUnits(data[:cap(data)], spans, numbers.Units, numbers.Scale, int(least))]
	} else {
		for i := range spans {
			from := len(data)
			decimals, _ := countOfDecimals(s.in[1].numbers.At(i))
			data = numbers.At(i).AppendDecimals(data, max(decimals, 0))
			spans[i] = Span{uint32(from), uint32(len(data))}
		}
	}
	for i, isEmpty := range numbers.Empty {
		spans[i].To -= (spans[i].To - spans[i].From) * uint32(bit(isEmpty))
	}
	s.endUncounted(data)
}

func printUnits(data []byte, spans []Span, units []int64, scale, least int) (size int) {
	for i := range spans {
		from := size
		size += decimal.Print((*[decimal.PrintRoom]byte)(data[size:]), units[i], scale, least)
		spans[i] = Span{uint32(from), uint32(size)}
	}
	return size
}

// asField makes texts fit to be written: a TAB, LF or CR becomes its picture, and another separator is a fault.
func asField(s *step) {
	texts, separator := &s.in[0].texts, s.origin.Format.Separator
	if s.out.texts = *texts; s.node.args[0].mayBreakLine {
		data, spans := s.newTexts()
		for i := range spans {
			from := len(data)
			data = record.AppendValue(data, texts.At(i))
			spans[i] = Span{uint32(from), uint32(len(data))}
		}
		s.endUncounted(data)
	}
	for i := 0; separator != '\t' && i < len(texts.Spans); i++ {
		if bytes.IndexByte(s.out.texts.At(i), separator) >= 0 {
			s.fail(i, hint.Errorf("read and write the file as CSV, with --from csv --to csv", "holds the separator: %s", record.Excerpt(texts.At(i))))
		}
	}
}
