package format

import (
	"math/bits"

	"mrtools/internal/memory"
)

// The functions that find the end of a value return 0 if it is bad.

// stringEnd goes on from a stop within a string.
func (s *skeleton) stringEnd(data []byte, at int) int {
	for data[at] == '\\' {
		switch data[at+1] {
		case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
			at += 2
		case 'u':
			for end := at + 6; at+2 < end; at++ {
				if c := data[at+2]; c-'0' > 9 && c|0x20-'a' > 5 {
					return 0
				}
			}
			at += 2
		default:
			return 0
		}
		at = s.stops.Next(at, len(data))
	}
	if data[at] != '"' {
		return 0
	}
	return at + 1
}

func digitsEnd(data []byte, at int) int {
	for ; ; at += 8 {
		word := memory.Word(data, at) ^ ones*'0'
		if others := (word&^tops + ones*(0x80-10) | word) & tops; others != 0 {
			return at + bits.TrailingZeros64(others)/8
		}
	}
}

func numberEnd(data []byte, at int) int {
	digits := func() bool {
		start := at
		at = digitsEnd(data, at)
		return at > start
	}
	if data[at] == '-' {
		at++
	}
	if data[at] == '0' {
		at++
	} else if !digits() {
		return 0
	}
	if data[at] == '.' {
		at++
		if !digits() {
			return 0
		}
	}
	if data[at]|0x20 == 'e' {
		at++
		if data[at] == '+' || data[at] == '-' {
			at++
		}
		if !digits() {
			return 0
		}
	}
	return at
}

// valueEnd takes any value in which only spaces stand between tokens. It leaves very deep ones to the parser.
func (s *skeleton) valueEnd(data []byte, at, depth int) int {
	const deepest = 64
	closing := byte(']')
	switch {
	case data[at] == '"':
		return s.stringEnd(data, s.stops.Next(at+1, len(data)))
	case data[at] == '{':
		closing = '}'
	case data[at] != '[':
		return scalarEnd(data, at)
	}
	if at = spacesEnd(data, at+1); data[at] == closing {
		return at + 1
	}
	for depth < deepest {
		if closing == '}' {
			if at = s.keyEnd(data, at); at == 0 {
				return 0
			}
		}
		if at = s.valueEnd(data, at, depth+1); at == 0 {
			return 0
		}
		if at = spacesEnd(data, at); data[at] == closing {
			return at + 1
		} else if data[at] != ',' {
			return 0
		}
		at = spacesEnd(data, at+1)
	}
	return 0
}

// keyEnd returns where the value of a member starts.
func (s *skeleton) keyEnd(data []byte, at int) int {
	if data[at] != '"' {
		return 0
	}
	if at = s.stringEnd(data, s.stops.Next(at+1, len(data))); at == 0 {
		return 0
	}
	if at = spacesEnd(data, at); data[at] != ':' {
		return 0
	}
	return spacesEnd(data, at+1)
}

func spacesEnd(data []byte, at int) int {
	for data[at] == ' ' {
		at++
	}
	return at
}

// scalarEnd takes a number, true, false or null.
func scalarEnd(data []byte, at int) int {
	switch word := memory.Word(data, at); {
	case uint32(word) == 'n'|'u'<<8|'l'<<16|'l'<<24, uint32(word) == 't'|'r'<<8|'u'<<16|'e'<<24:
		return at + 4
	case word<<24>>24 == 'f'|'a'<<8|'l'<<16|'s'<<24|'e'<<32:
		return at + 5
	}
	return numberEnd(data, at)
}
