package input

import "mrtools/internal/memory"

// AffordFilesAhead sets FilesAhead to what an eighth of the budget pays for, and returns what is left.
func (r *Reader) AffordFilesAhead(resources memory.Resources) memory.Resources {
	const fileCost = 32 * memory.MiB
	r.FilesAhead = max(0, min(resources.Threads-1, len(r.paths)-1, int(resources.Budget/8/fileCost)))
	resources.Budget -= int64(r.FilesAhead) * fileCost
	return resources
}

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
