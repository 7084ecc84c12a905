//go:build bounds

package memory

// checksBounds makes the unchecked reads and writes panic beyond a slice's capacity. Tests set the tag.
const checksBounds = true
