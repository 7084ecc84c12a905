//go:build !bounds

package memory

const checksBounds = false
