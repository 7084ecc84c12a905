//go:build !purego

package memory

// Prefetch starts to fetch words[i+offset] for each i in indexes. Those out of range do no harm.
//
//go:noescape
func Prefetch(words []uint64, indexes []uint32, offset int)

// PrefetchSpans starts to fetch, up to three cache lines each, so many spans that lie stride bytes apart.
//
//go:noescape
func PrefetchSpans(first *Span, count, stride int)
