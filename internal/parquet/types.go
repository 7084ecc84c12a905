package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"mrtools/internal/decimal"
)

// Kind is what a column's values would be in JSON.
type Kind int

// The kinds.
const (
	Text   Kind = iota
	Number      // or NaN, Inf or -Inf
	Bool
	JSON
	Time    // a text that is a date, with or without a time of day
	Unknown // it is not stored in the file
)

// meaning is what a leaf's stored values stand for, and how they become text.
type meaning struct {
	kind     Kind
	typeName string // as --types spells it
	err      error  // why they cannot be read

	printInteger func(dst []byte, value int64) []byte
	printBytes   func(dst, value []byte) []byte // gets the plain encoding; nil if that is the text

	isPlainInteger        bool // the text is that of the stored value as an int64
	isUnsigned, isDecimal bool
	scale                 int
	tick                  time.Duration // what a time counts since 1970, if it is an integer
	isInstant             bool          // it is in UTC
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
		l.meaning = decimalMeaning(e)
	case l.isInteger():
		l.meaning = integerMeaning(e, l.width)
	case l.physical == format.ByteArray || l.physical == format.FixedLenByteArray:
		l.meaning = bytesMeaning(e, l.width)
	case l.physical == format.Int96:
		l.meaning = meaning{kind: Time, typeName: "timestamptz(us)", printBytes: appendInt96}
	case l.physical == format.Boolean:
		l.meaning = meaning{kind: Bool, typeName: "boolean", printBytes: func(dst, value []byte) []byte { return strconv.AppendBool(dst, value[0] == 1) }}
	case l.physical == format.Float:
		l.meaning = meaning{kind: Number, typeName: "float", printBytes: func(dst, value []byte) []byte {
			return appendFloat(dst, float64(math.Float32frombits(binary.LittleEndian.Uint32(value))), 32)
		}}
	default:
		l.meaning = meaning{kind: Number, typeName: "double", printBytes: func(dst, value []byte) []byte {
			return appendDouble(dst, math.Float64frombits(binary.LittleEndian.Uint64(value)))
		}}
	}
	return l
}

func signed(value []byte) int64 {
	if len(value) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(value)))
	}
	return int64(binary.LittleEndian.Uint64(value))
}

func decimalMeaning(e *format.SchemaElement) meaning {
	const greatestScale = 400 // that the tools read
	precision, scale := int(e.Precision.V), int(e.Scale.V)
	if logical, ok := e.LogicalType.Value.(*format.DecimalType); ok {
		precision, scale = int(logical.Precision), int(logical.Scale)
	}
	if scale < 0 || scale > greatestScale || !slices.Contains([]format.Type{format.Int32, format.Int64, format.ByteArray, format.FixedLenByteArray}, e.Type.V) {
		return meaning{err: fmt.Errorf("a decimal of type %v and scale %d cannot be read", e.Type.V, scale)}
	}
	return meaning{
		kind: Number, typeName: fmt.Sprintf("decimal(%d,%d)", precision, scale), isDecimal: true, scale: scale,
		printInteger: func(dst []byte, units int64) []byte { return appendDecimal(dst, units, scale) },
		printBytes:   func(dst, units []byte) []byte { return appendWideDecimal(dst, units, scale) },
	}
}

func integerMeaning(e *format.SchemaElement, width int) meaning {
	switch logical := logicalOfInteger(e, width).(type) {
	case *format.DateType:
		return meaning{kind: Time, typeName: "date", printInteger: appendDate, tick: 24 * time.Hour}
	case *format.TimeType:
		return clockMeaning(logical.Unit, logical.IsAdjustedToUTC)
	case *format.TimestampType:
		return timestampMeaning(logical.Unit, logical.IsAdjustedToUTC)
	case *format.IntType:
		if logical.IsSigned {
			return meaning{kind: Number, typeName: fmt.Sprint("int", logical.BitWidth), isPlainInteger: true, printInteger: decimal.AppendSigned}
		}
		return meaning{kind: Number, typeName: fmt.Sprint("uint", logical.BitWidth), isUnsigned: true, isPlainInteger: width == 4,
			printInteger: func(dst []byte, value int64) []byte { return decimal.AppendUnsigned(dst, uint64(value)) }}
	}
	return meaning{kind: Number, typeName: fmt.Sprint("int", 8*width), isPlainInteger: true, printInteger: decimal.AppendSigned}
}

// logicalOfInteger reads the converted type, which is all that older writers give.
func logicalOfInteger(e *format.SchemaElement, width int) format.LogicalTypeValue {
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
	bits := int8(8 * width)
	if converted(e, deprecated.Int8, deprecated.Uint8) {
		bits = 8
	} else if converted(e, deprecated.Int16, deprecated.Uint16) {
		bits = 16
	}
	return &format.IntType{BitWidth: bits, IsSigned: !converted(e, deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64)}
}

var (
	errTimeUnit = damaged("the unit of time is unknown")
	unitNames   = map[time.Duration]string{time.Millisecond: "(ms)", time.Microsecond: "(us)", time.Nanosecond: "(ns)"}
)

func clockMeaning(unit format.TimeUnit, isUTC bool) meaning {
	if unit.Value == nil {
		return meaning{err: errTimeUnit}
	}
	tick, name, zone := unit.Value.Duration(), "time", ""
	if isUTC {
		name, zone = "timetz", utc
	}
	return meaning{typeName: name + unitNames[tick], printInteger: func(dst []byte, ticks int64) []byte {
		return append(appendClock(dst, uint64(ticks)*uint64(tick)), zone...)
	}}
}

func timestampMeaning(unit format.TimeUnit, isUTC bool) meaning {
	if unit.Value == nil {
		return meaning{err: errTimeUnit}
	}
	tick, name, zone := unit.Value.Duration(), "timestamp", ""
	if isUTC {
		name, zone = "timestamptz", utc
	}
	perDay := int64(24 * time.Hour / tick)
	return meaning{kind: Time, typeName: name + unitNames[tick], tick: tick, isInstant: isUTC, printInteger: func(dst []byte, ticks int64) []byte {
		days := ticks / perDay
		ticks -= days * perDay
		if ticks < 0 {
			days, ticks = days-1, ticks+perDay
		}
		return append(appendClock(append(appendDate(dst, days), 'T'), uint64(ticks)*uint64(tick)), zone...)
	}}
}

func bytesMeaning(e *format.SchemaElement, width int) meaning {
	switch {
	case is[*format.JsonType](e) || converted(e, deprecated.Json):
		return meaning{kind: JSON, typeName: "json", printBytes: appendOnOneLine}
	case is[*format.UUIDType](e) && width == 16:
		return meaning{typeName: "uuid", printBytes: func(dst, v []byte) []byte {
			return fmt.Appendf(dst, "%x-%x-%x-%x-%x", v[:4], v[4:6], v[6:8], v[8:10], v[10:])
		}}
	case is[*format.Float16Type](e) && width == 2:
		return meaning{kind: Number, typeName: "float", printBytes: appendHalf}
	case converted(e, deprecated.Interval) && width == 12:
		return meaning{typeName: "text", printBytes: appendInterval}
	case e.LogicalType.Value == nil && !e.ConvertedType.Valid:
		return meaning{typeName: "binary"}
	}
	return meaning{typeName: "text"}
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
	return escapePictures(dst, start)
}
