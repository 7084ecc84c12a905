//go:build !amd64 || purego

package hashtable

var (
	probeFirstSlot = probeFirstSlotPortable
	probe          = probePortable
)
