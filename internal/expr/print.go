package expr

import (
	"bytes"
	"slices"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/record"
)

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
			spans[i] = Span{From: uint32(from), To: uint32(len(data))}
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
		spans[i] = Span{From: uint32(from), To: uint32(size)}
	}
	return size
}

// asField makes texts fit to be written: a TAB, LF or CR becomes its picture, and another separator is a fault.
func asField(s *step) {
	texts, separator := &s.in[0].texts, s.origin.Format.Separator
	s.out.texts = *texts
	if s.node.args[0].mayBreakLine {
		data, spans := s.newTexts()
		for i := range spans {
			from := len(data)
			data = record.AppendText(data, texts.At(i))
			spans[i] = Span{From: uint32(from), To: uint32(len(data))}
		}
		s.endUncounted(data)
	}
	for i := 0; separator != '\t' && i < len(texts.Spans); i++ {
		if bytes.IndexByte(s.out.texts.At(i), separator) >= 0 {
			s.fail(i, hint.Errorf("read and write the file as CSV, with --from csv --to csv", "holds the separator: %s", record.Excerpt(texts.At(i))))
		}
	}
}
