package store

import "os"

// Flusher starts to write a growing file to disk, so that the final fsync has little left to wait for.
type Flusher struct{ written, flushed int64 }

// Wrote notes that n more bytes were appended to file.
func (f *Flusher) Wrote(file *os.File, n int) {
	const stride = 8 << 20
	f.written += int64(n)
	if f.written-f.flushed >= stride {
		startWriteback(file, f.flushed, f.written-f.flushed)
		f.flushed = f.written
	}
}

// ResumeAt tells the Flusher that its file now has the given size, of which other writers made a part.
func (f *Flusher) ResumeAt(size int64) { f.written, f.flushed = size, min(f.flushed, size) }

// StartWriteback asks the disk to take what has been written to a file, and does not wait.
func StartWriteback(file *os.File) { startWriteback(file, 0, 0) }
