//go:build !purego

package memory

// Prefetch starts to fetch words[i+offset] for each i in indexes. Those out of range do no harm.
//
//go:noescape
func Prefetch(words []uint64, indexes []uint32, offset int)
