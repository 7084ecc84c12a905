package mrjoin

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"time"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/key"
	"mrtools/internal/record"
	"mrtools/internal/window"
)

// valueKind is what the values of --asof are. Numbers and times cannot be compared.
type valueKind string

const (
	aNumber valueKind = "a number"
	aTime   valueKind = "a time"
)

// isMissing reports whether an encoded value was empty. Those sort first, and match nothing.
func isMissing(value []byte) bool { return value[0] == 0 }

// valuedRows is rows, each with its value in bytes that compare rightly.
type valuedRows struct {
	rows
	values []byte
	ends   []int32

	firstNumber, firstTime int // the rows of the block that hold the first of each kind, or -1
}

func (v *valuedRows) value(i int) []byte { return v.values[v.ends[i]:v.ends[i+1]] }

type valueParser struct {
	*parser
	times *window.Parser
}

func (s *side) newValueParser() *valueParser {
	return &valueParser{s.newParser(), window.NewParser("", time.UTC, time.Now())}
}

func (p *valueParser) parse(block *record.Block, v *valuedRows) error {
	laterFault := p.parser.parse(block, &v.rows)
	v.values, v.ends, v.firstNumber, v.firstTime = v.values[:0], append(v.ends[:0], 0), -1, -1
	kept := v.list[:0]
	defer func() { v.list = kept }()
	for i, r := range v.list {
		place := int(v.places[i])
		text := p.table.Field(place, p.asofColumn)
		if err := p.appendValue(v, place, text); err == nil {
			kept, v.ends = append(kept, r), append(v.ends, int32(len(v.values)))
		} else if err := block.RejectFunc(place, func() error { return p.explain(block.Origin, place, text, err) }); err != nil {
			return err
		}
	}
	return laterFault
}

var errNoValue = errors.New("is neither a number nor a time")

func (p *valueParser) appendValue(v *valuedRows, place int, text []byte) (err error) {
	if nulls := &p.first.Nulls; nulls.Texts != nil && nulls.Has(text) {
		text = nil
	}
	start := len(v.values)
	if isDate := len(text) > 4 && text[4] == '-' && text[3] != 'e' && text[3] != 'E'; !isDate {
		if v.values, err = key.AppendNumber(v.values, text); !errors.Is(err, decimal.ErrSyntax) {
			if err == nil && v.firstNumber < 0 && !isMissing(v.values[start:]) {
				v.firstNumber = place
			}
			return err
		}
	}
	t, err := p.times.ParseTime(text)
	if err != nil {
		return errNoValue
	}
	if v.firstTime < 0 {
		v.firstTime = place
	}
	// A byte that is not 0, 5 of seconds, and 4 of nanoseconds.
	v.values = binary.BigEndian.AppendUint64(v.values, uint64(1<<40+1<<39+t.Seconds)<<16|uint64(t.Nanos)>>16)
	v.values = binary.BigEndian.AppendUint16(v.values, uint16(t.Nanos))
	return nil
}

func (p *valueParser) explain(origin *record.Origin, place int, text []byte, cause error) error {
	err := origin.BadValue(p.table.Original(place), p.asofColumn, text, cause)
	if formats := window.GuessFormats(text); len(formats) > 0 {
		return hint.With(err, "make it a number in both inputs, with mrmap --set 'FIELD=time(FIELD,\"FORMAT\")'; it fits "+strings.Join(formats, " and "))
	}
	return err
}

// checkKind follows the blocks of both sides in order.
func (a *asofJoin) checkKind(block *record.Block, v *valuedRows) error {
	firsts := []struct {
		row  int
		kind valueKind
	}{{v.firstNumber, aNumber}, {v.firstTime, aTime}}
	if v.firstTime < v.firstNumber {
		slices.Reverse(firsts)
	}
	for _, first := range firsts {
		if first.row >= 0 && a.kind == "" {
			a.kind = first.kind
		} else if first.row >= 0 && a.kind != first.kind {
			return block.At(first.row, hint.Errorf("make both seconds since 1970, with mrmap --set 'FIELD=time(FIELD)'",
				"the value for --asof is %s, but the first one was %s", first.kind, a.kind))
		}
	}
	return nil
}
