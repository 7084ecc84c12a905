package temp

import (
	"errors"
	"os"
	"sync"
	"syscall"

	"mrtools/internal/memory"
)

// DefaultDir is $TMPDIR, or else /tmp. If that is in memory, where spilling would gain nothing, it is /var/tmp.
var DefaultDir = sync.OnceValue(func() string {
	const onDisk = "/var/tmp"
	if dir := os.TempDir(); os.Getenv("TMPDIR") != "" || !isInMemory(dir) || syscall.Access(onDisk, 2) != nil {
		return dir
	}
	return onDisk
})

// inMemory holds this process's files in a file system that counts as its memory, as tmpfs does.
var inMemory struct {
	sync.Mutex
	files []*os.File
	room  int64
}

func watch(dir string, file *os.File) {
	if !isInMemory(dir) {
		return
	}
	inMemory.Lock()
	defer inMemory.Unlock()
	inMemory.files = append(inMemory.files, file)
	if inMemory.room == 0 {
		inMemory.room = max(1, memory.Spare())
	}
}

var errNoRoom = errors.New("that file system is in memory, and the job would run out of it")

// CheckRoom is called before a large write to a temporary file. It refuses one that would end with the system
// killing the job.
func CheckRoom(size int) error {
	inMemory.Lock()
	defer inMemory.Unlock()
	used, open := int64(size), inMemory.files[:0]
	for _, file := range inMemory.files {
		if info, err := file.Stat(); err == nil {
			stat, _ := info.Sys().(*syscall.Stat_t)
			used, open = used+stat.Blocks*512, append(open, file)
		}
	}
	inMemory.files = open
	if len(open) > 0 && used > inMemory.room {
		return errNoRoom
	}
	return nil
}
