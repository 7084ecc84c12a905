package mrjoin

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"mrtools/internal/batch"
	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/key"
	"mrtools/internal/record"
	"mrtools/internal/window"
)

// AsofType says how the values of --asof are read.
type AsofType byte

// The types, as the flags that ask for them.
const (
	AsWritten AsofType = 0 // all are numbers, or all are times
	AsNumbers AsofType = 'n'
	AsTimes   AsofType = 't' // a number is an epoch time, in any unit
)

// valueKind is what a value of --asof is. Some kinds cannot be compared with each other.
type valueKind int

const (
	aNumber valueKind = iota
	aTimeInUTC
	aTimeWithOffset
	aZonelessTime
	valueKinds
)

// isMissing reports whether an encoded value was empty. Those sort first, and match nothing.
func isMissing(value []byte) bool { return value[0] == 0 }

// valuedRows is rows, each with its value in bytes that compare rightly.
type valuedRows struct {
	rows
	values []byte
	ends   []int32

	firsts      [valueKinds]int // the rows of the block that hold the first of each kind, or -1
	firstNumber []byte
}

func (v *valuedRows) value(i int) []byte { return v.values[v.ends[i]:v.ends[i+1]] }

type valueParser struct {
	*parser
	times *window.Parser
	as    AsofType
}

func (a *asofJoin) newValueParser(s *side) *valueParser {
	p := &valueParser{s.newParser(), window.NewParser("", cmp.Or(a.Zone, time.UTC), batch.Now()), a.AsofType}
	p.times.Settle(s.first.FirstValue(s.asofColumn))
	return p
}

func (p *valueParser) parse(block *record.Block, v *valuedRows) error {
	laterFault := p.parser.parse(block, &v.rows)
	v.values = v.values[:0]
	v.ends = append(v.ends[:0], 0)
	v.firsts = [...]int{-1, -1, -1, -1}
	p.times.CountBackFrom(block.Origin.Changed)
	kept := v.list[:0]
	defer func() { v.list = kept }()
	for i, r := range v.list {
		place := int(v.places[i])
		text := block.Origin.Unmarked(p.table.Field(place, p.asofColumn))
		if err := p.appendValue(v, place, text); err == nil {
			kept, v.ends = append(kept, r), append(v.ends, int32(len(v.values)))
		} else if errors.Is(err, window.ErrAmbiguous) { // the record is good, so it must not be skipped
			return block.At(place, p.explain(block.Origin, place, text, err))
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
	isDate := len(text) > 4 && text[4] == '-' && text[3] != 'e' && text[3] != 'E'
	if p.as == AsNumbers || p.as == AsWritten && !isDate {
		v.values, err = key.AppendNumber(v.values, text)
		if err == nil && v.firsts[aNumber] < 0 && !isMissing(v.values[start:]) {
			v.firsts[aNumber], v.firstNumber = place, append(v.firstNumber[:0], text...)
		}
		if p.as == AsNumbers || !errors.Is(err, decimal.ErrSyntax) {
			return err
		}
	}
	t, err := p.times.ParseTime(text)
	switch {
	case errors.Is(err, decimal.ErrEmpty):
		v.values = key.AppendMissing(v.values)
		return nil
	case errors.Is(err, window.ErrSyntax) && p.as == AsWritten:
		return errNoValue
	case err != nil:
		return err
	}
	if kind := kindOfForm[t.Form]; v.firsts[kind] < 0 {
		v.firsts[kind] = place
	}
	v.values = key.AppendTime(v.values, t)
	return nil
}

var kindOfForm = [...]valueKind{window.Zoneless: aZonelessTime, window.InUTC: aTimeInUTC, window.WithOffset: aTimeWithOffset, window.Epoch: aTimeInUTC}

func (p *valueParser) explain(origin *record.Origin, place int, text []byte, cause error) error {
	err := origin.BadValue(p.table.Original(place), p.asofColumn, text, cause)
	if formats := window.GuessFormats(text); len(formats) > 0 {
		return hint.With(err, "make it a number in both inputs, with mrmap --set 'FIELD=time(FIELD,\"FORMAT\")'; it fits "+strings.Join(formats, " and "))
	}
	return err
}

// valuesSeen is what the blocks so far have held.
type valuesSeen struct {
	kinds        [valueKinds]bool
	firstNumbers [2][]byte // of each side
}

// checkKinds follows the blocks of both sides in order, and refuses values that would be matched wrongly.
func (a *asofJoin) checkKinds(which byte, block *record.Block, v *valuedRows) error {
	kinds := []valueKind{aNumber, aTimeInUTC, aTimeWithOffset, aZonelessTime}
	slices.SortFunc(kinds, func(x, y valueKind) int { return v.firsts[x] - v.firsts[y] })
	for _, kind := range kinds {
		if v.firsts[kind] < 0 {
			continue
		}
		a.seen.kinds[kind] = true
		if kind == aNumber && a.seen.firstNumbers[which] == nil {
			a.seen.firstNumbers[which] = slices.Clone(v.firstNumber)
		}
		if err := a.conflict(kind); err != nil {
			return block.At(v.firsts[kind], err)
		}
	}
	return nil
}

// conflict returns what is wrong with the values so far, of which the latest is of the given kind.
func (a *asofJoin) conflict(latest valueKind) error {
	const asTimes = "if the numbers are epoch times, end the value of --asof in :t"
	seen := a.seen.kinds
	hasTimes := seen[aTimeInUTC] || seen[aTimeWithOffset] || seen[aZonelessTime]
	leftUnit := epochUnit(a.seen.firstNumbers[leftSide])
	rightUnit := epochUnit(a.seen.firstNumbers[rightSide])
	switch {
	case hasTimes && latest == aNumber:
		return hint.Errorf(asTimes, "the value for --asof is a number, but the first one was a time")
	case hasTimes && seen[aNumber]:
		return hint.Errorf(asTimes, "the value for --asof is a time, but the first one was a number")
	case seen[aZonelessTime] && seen[aTimeWithOffset] && a.Zone == nil:
		return hint.Errorf("name the zone of those that have none, as in --tz Europe/Oslo or --tz UTC", "some times for --asof have an offset from UTC, and others no zone")
	case a.AsofType == AsWritten && leftUnit != "" && rightUnit != "" && leftUnit != rightUnit:
		return hint.Errorf(asTimes+"; if they are plain numbers, in :n", "the values for --asof look like %s since 1970 in LEFT, but like %s in RIGHT", leftUnit, rightUnit)
	}
	return nil
}

// epochUnit returns the unit in which a number would be a time from 1980 to 2100, or "".
func epochUnit(text []byte) string {
	number, err := decimal.Parse(text)
	for i, unit := range [...]string{"seconds", "milliseconds", "microseconds", "nanoseconds"} {
		seconds, ok := number.Mul(decimal.New(1, 3*i)).Floor()
		if year := time.Unix(seconds, 0).Year(); err == nil && ok && year >= 1980 && year <= 2100 {
			return unit
		}
	}
	return ""
}
