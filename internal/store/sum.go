package store

import (
	"fmt"
	"hash/crc32"
	"strings"

	"mrtools/internal/hint"
)

// Summer is a writer that keeps what a manifest says of a part's stored bytes.
type Summer struct {
	Size  int64
	CRC32 uint32
}

func (s *Summer) Write(p []byte) (int, error) {
	s.Size, s.CRC32 = s.Size+int64(len(p)), crc32.Update(s.CRC32, crc32.IEEETable, p)
	return len(p), nil
}

// Part returns the entry of a part that holds what was written.
func (s Summer) Part(name string) Part { return Part{Name: name, Size: s.Size, CRC32: &s.CRC32} }

// Add takes in some bytes of a part of the given size. Each byte must come once, but in any order.
func (s *Summer) Add(other Summer) { s.Size, s.CRC32 = s.Size+other.Size, s.CRC32^other.CRC32 }

// SumAt returns, for Add, the share of some bytes that the given number of others follow. A CRC is linear, so that
// share is their own CRC times x^(8*following), modulo its polynomial.
func SumAt(data []byte, following int64) Summer {
	const x8 = 1 << (31 - 8) // the lowest power is the highest bit
	crc := crc32.ChecksumIEEE(data)
	for power := uint32(x8); following > 0; following, power = following>>1, multiply(power, power) {
		if following&1 != 0 {
			crc = multiply(crc, power)
		}
	}
	return Summer{int64(len(data)), crc}
}

func multiply(a, b uint32) (product uint32) {
	for ; a != 0; a, b = a<<1, b>>1^crc32.IEEE&-(b&1) {
		product ^= b & -(a >> 31)
	}
	return product
}

// CheckSize refuses a part that is not as long as its manifest says. Version 1 says nothing of local parts.
func (p *Part) CheckSize(name string, size int64) error {
	if p.CRC32 != nil && size != p.Size {
		return p.changed(name, fmt.Sprintf("it has %d bytes, not %d", size, p.Size))
	}
	return nil
}

// Check refuses a part whose bytes are not those that were written.
func (p *Part) Check(name string, read Summer) error {
	if p.CRC32 != nil && read.Size == p.Size && read.CRC32 != *p.CRC32 {
		return p.changed(name, "its checksum differs")
	}
	return p.CheckSize(name, read.Size)
}

func (p *Part) changed(name, how string) error {
	files := "DIR/part-*"
	if strings.Contains(p.Name, "/") {
		files = "'DIR/**/part-*'"
	}
	return hint.Errorf("make the directory again; or, if the change is meant, name its files, as in "+files,
		"%s: the part has changed since it was written: %s", name, how)
}
