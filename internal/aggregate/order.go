package aggregate

import (
	"bytes"
	"sync"
	"time"

	"mrtools/internal/key"
	"mrtools/internal/window"
)

// KeyOrder puts keys in the order of some of their fields as numbers or times. Their bytes break ties.
type KeyOrder struct {
	// EmptyFirst puts a key of no bytes first even in a reversed order, so that it stands for the start of a window.
	EmptyFirst bool

	fields  []key.Flags // from the first field on; only Numeric, Time and Reverse count
	parsers sync.Pool
}

// NewKeyOrder returns an order. Its times are read as by window.NewParser.
func NewKeyOrder(fields []key.Flags, zone *time.Location, now time.Time) *KeyOrder {
	o := &KeyOrder{fields: fields}
	o.parsers.New = func() any {
		parser := window.NewParser("", zone, now)
		parser.Settle([]byte("0")) // an ambiguous number was refused as its record was read
		return parser
	}
	return o
}

// Append appends bytes that compare as a key's fields do, ties apart. What cannot be read counts as missing.
func (o *KeyOrder) Append(dst, fields []byte, separator byte) []byte {
	if o.EmptyFirst && len(fields) == 0 {
		return append(dst, 0)
	}
	dst = append(dst, 1)
	for _, flags := range o.fields {
		var field []byte
		field, fields, _ = bytes.Cut(fields, []byte{separator})
		start := len(dst)
		switch {
		case flags.Numeric:
			dst = appendNumberOrder(dst, field)
		case flags.Time:
			dst = o.appendTimeOrder(dst, field)
		default:
			dst = key.AppendText(dst, field)
		}
		if flags.Reverse {
			key.Invert(dst[start:])
		}
	}
	return dst
}

func appendNumberOrder(dst, field []byte) []byte {
	if encoded, err := key.AppendNumber(dst, field); err == nil {
		return encoded
	}
	return key.AppendMissing(dst)
}

func (o *KeyOrder) appendTimeOrder(dst, field []byte) []byte {
	parser, _ := o.parsers.Get().(*window.Parser)
	defer o.parsers.Put(parser)
	if t, err := parser.ParseTime(field); err == nil {
		return key.AppendTime(dst, t)
	}
	return key.AppendMissing(dst)
}
