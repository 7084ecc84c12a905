package decimal

import (
	"encoding/binary"
	"math/big"
)

// The binary form of a number is a uvarint of scale × 4 + kind, and then the units: a varint, or a
// uvarint length and the big-endian magnitude. Users store this form: it must never change.
const (
	kindSmall = iota
	kindPositive
	kindNegative
)

// AppendBinary appends n in a compact form that keeps its scale.
func (n Number) AppendBinary(dst []byte) []byte {
	head := uint64(n.scale) << 2
	if n.wide == nil {
		return binary.AppendVarint(binary.AppendUvarint(dst, head+kindSmall), n.units)
	}
	if n.wide.Sign() < 0 {
		head += kindNegative
	} else {
		head += kindPositive
	}
	size := (n.wide.BitLen() + 7) / 8
	dst = append(binary.AppendUvarint(binary.AppendUvarint(dst, head), uint64(size)), make([]byte, size)...)
	n.wide.FillBytes(dst[len(dst)-size:])
	return dst
}

// CutBinary removes what AppendBinary wrote from the start of data.
func CutBinary(data []byte) (n Number, rest []byte, ok bool) {
	head, used := binary.Uvarint(data)
	if used <= 0 || head>>2 > maxPoint {
		return Number{}, nil, false
	}
	data, scale, kind := data[used:], int(head>>2), head&3
	if kind == kindSmall {
		units, used := binary.Varint(data)
		return New(units, scale), data[max(used, 0):], used > 0
	}
	size, used := binary.Uvarint(data)
	if used <= 0 || size > uint64(min(len(data)-used, maxPoint)) || kind > kindNegative {
		return Number{}, nil, false
	}
	units := new(big.Int).SetBytes(data[used:][:size])
	if kind == kindNegative {
		units.Neg(units)
	}
	return fromBig(units, scale), data[used:][size:], true
}

// Canonical is Trim for units of any size, so that equal values have equal binary forms.
func (n Number) Canonical() Number {
	for ten := big.NewInt(10); n.wide != nil && n.scale > 0; {
		units, dropped := new(big.Int).QuoRem(n.wide, ten, new(big.Int))
		if dropped.Sign() != 0 {
			return n
		}
		n = fromBig(units, n.scale-1)
	}
	return n.Trim()
}
