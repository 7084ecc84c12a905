package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"mrtools/internal/delegate"
)

// A printer appends the text of a value, which it gets in the plain encoding.
type printer func(dst, value []byte) []byte

// printing is how a leaf's values become text.
type printing struct {
	kind  delegate.Kind
	print printer // nil if the bytes are the text
	err   error   // why they cannot
}

func is[T format.LogicalTypeValue](e *format.SchemaElement) bool {
	_, ok := e.LogicalType.Value.(T)
	return ok
}

func converted(e *format.SchemaElement, types ...deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && slices.Contains(types, e.ConvertedType.V)
}

func newLeaf(e *format.SchemaElement, index int, at levels) *leaf {
	l := &leaf{index: index, levels: at, physical: e.Type.V}
	l.width = map[format.Type]int{
		format.Boolean: 1, format.Int32: 4, format.Float: 4, format.Int64: 8, format.Double: 8, format.Int96: 12,
		format.FixedLenByteArray: int(e.TypeLength.V),
	}[l.physical]
	switch {
	case l.width <= 0 && l.physical != format.ByteArray:
		l.err = damaged("the type is unknown")
	case is[*format.DecimalType](e) || converted(e, deprecated.Decimal):
		l.printing = decimalPrinting(e)
	case l.physical == format.Int32 || l.physical == format.Int64:
		l.printing = integerPrinting(e)
	case l.physical == format.ByteArray || l.physical == format.FixedLenByteArray:
		l.printing = bytesPrinting(e, l.width)
	case l.physical == format.Int96:
		l.print = appendInt96
	case l.physical == format.Boolean:
		l.kind = delegate.Bool
	case l.physical == format.Float:
		l.printing = number(func(dst, value []byte) []byte {
			return appendFloat(dst, float64(math.Float32frombits(binary.LittleEndian.Uint32(value))), 32)
		})
	default:
		l.printing = number(func(dst, value []byte) []byte {
			return appendDouble(dst, math.Float64frombits(binary.LittleEndian.Uint64(value)))
		})
	}
	return l
}

func number(p printer) printing { return printing{kind: delegate.Number, print: p} }

func signed(value []byte) int64 {
	if len(value) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(value)))
	}
	return int64(binary.LittleEndian.Uint64(value))
}

func decimalPrinting(e *format.SchemaElement) printing {
	const greatestScale = 400 // that the tools read
	scale := int(e.Scale.V)
	if logical, ok := e.LogicalType.Value.(*format.DecimalType); ok {
		scale = int(logical.Scale)
	}
	switch {
	case scale < 0 || scale > greatestScale:
	case e.Type.V == format.Int32 || e.Type.V == format.Int64:
		return number(func(dst, value []byte) []byte { return appendDecimal(dst, signed(value), scale) })
	case e.Type.V == format.ByteArray || e.Type.V == format.FixedLenByteArray:
		return number(func(dst, value []byte) []byte { return appendWideDecimal(dst, value, scale) })
	}
	return printing{err: fmt.Errorf("a decimal of type %v and scale %d cannot be read", e.Type.V, scale)}
}

func integerPrinting(e *format.SchemaElement) printing {
	switch logical := logicalOfInteger(e).(type) {
	case *format.DateType:
		return printing{print: func(dst, value []byte) []byte { return appendDate(dst, signed(value)) }}
	case *format.TimeType:
		return timePrinting(logical.Unit, logical.IsAdjustedToUTC, false)
	case *format.TimestampType:
		return timePrinting(logical.Unit, logical.IsAdjustedToUTC, true)
	case *format.IntType:
		if !logical.IsSigned {
			return number(func(dst, value []byte) []byte {
				return appendUnsigned(dst, uint64(signed(value))&(math.MaxUint64>>(64-8*len(value))))
			})
		}
	}
	return number(func(dst, value []byte) []byte { return appendSigned(dst, signed(value)) })
}

// logicalOfInteger reads the converted type, which is all that older writers give.
func logicalOfInteger(e *format.SchemaElement) format.LogicalTypeValue {
	unit := format.TimeUnit{Value: new(format.MicroSeconds)}
	if converted(e, deprecated.TimeMillis, deprecated.TimestampMillis) {
		unit.Value = new(format.MilliSeconds)
	}
	switch {
	case e.LogicalType.Value != nil:
		return e.LogicalType.Value
	case converted(e, deprecated.Date):
		return new(format.DateType)
	case converted(e, deprecated.TimeMillis, deprecated.TimeMicros):
		return &format.TimeType{Unit: unit}
	case converted(e, deprecated.TimestampMillis, deprecated.TimestampMicros):
		return &format.TimestampType{Unit: unit, IsAdjustedToUTC: true}
	}
	return &format.IntType{IsSigned: !converted(e, deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64)}
}

func timePrinting(unit format.TimeUnit, isUTC, hasDate bool) printing {
	if unit.Value == nil {
		return printing{err: damaged("the unit of time is unknown")}
	}
	tick := unit.Value.Duration()
	perDay := int64(24 * time.Hour / tick)
	// With +00:00, unlike Z, times whose fractions differ in length still sort as bytes.
	zone := map[bool]string{true: "+00:00"}[isUTC]
	return printing{print: func(dst, value []byte) []byte {
		ticks := signed(value)
		if hasDate {
			days := ticks / perDay
			if ticks -= days * perDay; ticks < 0 {
				days, ticks = days-1, ticks+perDay
			}
			dst = append(appendDate(dst, days), 'T')
		}
		return append(appendClock(dst, uint64(ticks)*uint64(tick)), zone...)
	}}
}

func bytesPrinting(e *format.SchemaElement, width int) printing {
	switch {
	case is[*format.JsonType](e) || converted(e, deprecated.Json):
		return printing{kind: delegate.JSON, print: appendOnOneLine}
	case is[*format.UUIDType](e) && width == 16:
		return printing{print: func(dst, v []byte) []byte {
			return fmt.Appendf(dst, "%x-%x-%x-%x-%x", v[:4], v[4:6], v[6:8], v[8:10], v[10:])
		}}
	case is[*format.Float16Type](e) && width == 2:
		return number(appendHalf)
	case converted(e, deprecated.Interval) && width == 12:
		return printing{print: appendInterval}
	}
	return printing{}
}

// appendOnOneLine appends JSON, in which a TAB, LF or CR can only be white space.
func appendOnOneLine(dst, value []byte) []byte {
	start := len(dst)
	dst = append(dst, bytes.TrimSpace(value)...)
	for i, c := range dst[start:] {
		if breaksLine(c) {
			dst[start+i] = ' '
		}
	}
	return dst
}
