//go:build !amd64 || purego

package collect

func replace(out, text []byte, r replacement) (ok bool) { return replacePortable(out, text, r) }
