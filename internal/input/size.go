package input

// StoredSize adds up the sizes of those inputs that are regular files, and reports whether all are.
func StoredSize(paths []string) (total int64, complete bool) {
	complete = true
	for _, path := range paths {
		if info, err := stat(path); err == nil && info.Mode().IsRegular() {
			total += info.Size()
		} else {
			complete = false
		}
	}
	return total, complete
}
