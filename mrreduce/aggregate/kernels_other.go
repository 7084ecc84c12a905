//go:build !amd64 || purego

package aggregate

var glance = glancePortable

func replace(out, text []byte, r replacement) (ok bool) { return replacePortable(out, text, r) }
