//go:build !amd64 || purego

package gunzip

func (r *Reader) decodeMany() { r.decodeManyPortable() }
