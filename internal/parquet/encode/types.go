package encode

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"mrtools/internal/hint"
)

// Type is how a column is stored. The zero Type is none.
type Type struct {
	class    class
	size     int           // the bits of an integer or a float, or the digits of a decimal
	scale    int           // of a decimal
	tick     time.Duration // of a time
	isUTC    bool
	isOpen   bool // it is a decimal whose scale the values will give
	spelling string
}

type class uint8

const (
	none class = iota
	text
	blob
	jsonText
	uuid
	boolean
	signed
	unsigned
	fixedPoint
	floating
	date
	clock
	timestamp
)

// The most digits of a decimal that a word holds, and that other programs read.
const wordDigits, mostDigits = 18, 38

var plainTypes = map[string]Type{
	"text": {class: text}, "binary": {class: blob}, "json": {class: jsonText}, "uuid": {class: uuid}, "boolean": {class: boolean},
	"integer": {class: signed, size: 64}, "double": {class: floating, size: 64}, "float": {class: floating, size: 32}, "date": {class: date},
}

const typeList = "the types are text, integer, decimal(DIGITS,DECIMALS), double, date, timestamp, timestamptz and boolean; mrcat(1) has more"

// ParseType reads a type such as int32, decimal(9,2) or timestamp(ms).
func ParseType(spelling string) (Type, error) {
	name, parameters, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(spelling, " ", "")), "(")
	t, known := plainTypes[name]
	switch sign, bits, _ := strings.Cut(name, "int"); {
	case known:
		known = parameters == ""
	case name == "decimal":
		_, err := fmt.Sscanf(parameters+"\n", "%d,%d)\n", &t.size, &t.scale)
		t.class = fixedPoint
		known = err == nil && t.size > 0 && t.size <= mostDigits && t.scale >= 0 && t.scale <= t.size
	case strings.HasPrefix(name, "time"):
		name, t.isUTC = strings.CutSuffix(name, "tz")
		t.class = map[string]class{"time": clock, "timestamp": timestamp}[name]
		t.tick = map[string]time.Duration{"": time.Microsecond, "ms)": time.Millisecond, "us)": time.Microsecond, "ns)": time.Nanosecond}[parameters]
		known = t.class != none && t.tick != 0
	default:
		t.class = map[string]class{"": signed, "u": unsigned}[sign]
		t.size, _ = strconv.Atoi(bits)
		known = t.class != none && parameters == "" && slices.Contains([]int{8, 16, 32, 64}, t.size)
	}
	t.spelling = spelling
	if !known {
		return Type{}, hint.Errorf(typeList, "there is no type %q", spelling)
	}
	return t, nil
}

func (t Type) String() string { return t.spelling }

func (t Type) physical() format.Type {
	switch t.class {
	case text, blob, jsonText:
		return format.ByteArray
	case boolean:
		return format.Boolean
	case floating:
		return map[int]format.Type{32: format.Float, 64: format.Double}[t.size]
	}
	switch isInteger := t.class == signed || t.class == unsigned; {
	case t.class == uuid, t.class == fixedPoint && t.size > wordDigits:
		return format.FixedLenByteArray
	case t.class == date,
		t.class == clock && t.tick == time.Millisecond,
		t.class == fixedPoint && t.size <= 9,
		isInteger && t.size <= 32:
		return format.Int32
	}
	return format.Int64
}

// fixedWidth is the size of a UUID and of a wide decimal.
const fixedWidth = 16

// isBytes reports whether the values are held as texts, and not as words.
func (t Type) isBytes() bool {
	return t.physical() == format.ByteArray || t.physical() == format.FixedLenByteArray
}

// integerRange returns the least and the greatest units of an integer or a narrow decimal. Those of uint64 stop at
// the signed limit.
func (t Type) integerRange() (least, greatest int64) {
	switch t.class {
	case signed:
		return -1 << (t.size - 1), math.MaxInt64 >> (64 - t.size)
	case unsigned:
		return 0, math.MaxInt64 >> max(0, 63-t.size)
	}
	greatest = int64(math.Pow10(t.size)) - 1
	return -greatest, greatest
}

func given[T any](value T) thrift.Null[T] { return thrift.Null[T]{V: value, Valid: true} }

// element describes a column by both kinds of annotation, since older readers know only the converted one.
func (t Type) element(name string) format.SchemaElement {
	e := format.SchemaElement{Name: name, Type: given(t.physical()), RepetitionType: given(format.Optional)}
	annotate := func(logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
		e.LogicalType.Value, e.ConvertedType = logical, given(converted)
	}
	if t.physical() == format.FixedLenByteArray {
		e.TypeLength = given[int32](fixedWidth)
	}
	switch t.class {
	case text:
		annotate(new(format.StringType), deprecated.UTF8)
	case jsonText:
		annotate(new(format.JsonType), deprecated.Json)
	case uuid:
		e.LogicalType.Value = new(format.UUIDType)
	case date:
		annotate(new(format.DateType), deprecated.Date)
	case fixedPoint:
		annotate(&format.DecimalType{Scale: int32(t.scale), Precision: int32(t.size)}, deprecated.Decimal)
		e.Scale, e.Precision = given(int32(t.scale)), given(int32(t.size))
	case signed:
		annotate(&format.IntType{BitWidth: int8(t.size), IsSigned: true},
			map[int]deprecated.ConvertedType{8: deprecated.Int8, 16: deprecated.Int16, 32: deprecated.Int32, 64: deprecated.Int64}[t.size])
	case unsigned:
		annotate(&format.IntType{BitWidth: int8(t.size)},
			map[int]deprecated.ConvertedType{8: deprecated.Uint8, 16: deprecated.Uint16, 32: deprecated.Uint32, 64: deprecated.Uint64}[t.size])
	case clock:
		e.LogicalType.Value = &format.TimeType{IsAdjustedToUTC: t.isUTC, Unit: t.unit()}
	case timestamp:
		e.LogicalType.Value = &format.TimestampType{IsAdjustedToUTC: t.isUTC, Unit: t.unit()}
		if converted, has := map[time.Duration]deprecated.ConvertedType{time.Millisecond: deprecated.TimestampMillis, time.Microsecond: deprecated.TimestampMicros}[t.tick]; has {
			e.ConvertedType = given(converted)
		}
	}
	return e
}

func (t Type) unit() format.TimeUnit {
	return format.TimeUnit{Value: map[time.Duration]format.TimeUnitValue{
		time.Millisecond: new(format.MilliSeconds), time.Microsecond: new(format.MicroSeconds), time.Nanosecond: new(format.NanoSeconds),
	}[t.tick]}
}

// ParseTypes reads NAME:TYPE,NAME:TYPE. A comma in a name is written \,.
func ParseTypes(list string) (names []string, types []Type, err error) {
	items := strings.Split(strings.ReplaceAll(list, `\,`, "\n"), ",") // no name holds an LF
	for i := 0; i < len(items) && list != ""; i++ {
		colon := strings.LastIndexByte(items[i], ':')
		if colon < 0 {
			return nil, nil, hint.Errorf(typeList, "want NAME:TYPE, not %q", items[i])
		}
		name, spelling := items[i][:colon], items[i][colon+1:]
		if strings.Contains(spelling, "(") && !strings.Contains(spelling, ")") && i+1 < len(items) {
			i++
			spelling += "," + items[i]
		}
		t, err := ParseType(spelling)
		if err != nil {
			return nil, nil, err
		}
		names, types = append(names, strings.ReplaceAll(name, "\n", ",")), append(types, t)
	}
	return names, types, nil
}
