//go:build !purego

package gunzip

import "golang.org/x/sys/cpu"

var hasBMI2 = cpu.X86.HasBMI2

func (r *Reader) decodeMany() {
	if hasBMI2 {
		decodeManyBMI2(r)
	} else {
		r.decodeManyPortable()
	}
}

//go:noescape
func decodeManyBMI2(r *Reader)
