package memory

// NewHuge returns a large buffer on the Go heap whose first use costs few page faults.
func NewHuge(size int) []byte {
	buffer := make([]byte, size)
	adviseHugePages(buffer)
	return buffer
}
