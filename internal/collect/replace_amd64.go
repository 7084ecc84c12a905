//go:build !purego

package collect

// replace is replacePortable.
//
//go:noescape
func replace(out, text []byte, r replacement) (ok bool)
