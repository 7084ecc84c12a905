package memory

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

func fromMachine() uint64 {
	var info syscall.Sysinfo_t
	_ = syscall.Sysinfo(&info)                       // a failure leaves zeros
	return uint64(info.Totalram) * uint64(info.Unit) //nolint:unconvert // it is narrower on some processors
}

func fromCgroup() uint64 { return cgroupLimit(readSmall("/proc/self/cgroup"), "/sys/fs/cgroup") }

// cgroupLimit returns the least limit of the process's group and of those above it, in either version of cgroups.
// A container may see only its own group, at the root. The libraries for this take a tenth of a short run.
func cgroupLimit(memberships, root string) (least uint64) {
	var group, file string
	for line := range strings.Lines(memberships) {
		_, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		controllers, name, _ := strings.Cut(rest, ":")
		if slices.Contains(strings.Split(controllers, ","), "memory") {
			root, group, file = root+"/memory", name, "memory.limit_in_bytes"
			break
		} else if controllers == "" {
			group, file = name, "memory.max"
		}
	}
	for group = path.Clean("/" + group); file != ""; group = path.Dir(group) {
		limit, err := strconv.ParseUint(strings.TrimSpace(readSmall(path.Join(root, group, file))), 10, 64)
		if err == nil && (least == 0 || limit < least) {
			least = limit
		}
		if group == "/" {
			break
		}
	}
	return least
}

// readSmall returns "" for a file that cannot be read. os.ReadFile would start Go's poller.
func readSmall(name string) string {
	fd, err := syscall.Open(name, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer syscall.Close(fd) //nolint:errcheck // it is only read
	var content []byte
	for {
		var piece [512]byte
		n, _ := syscall.Read(fd, piece[:])
		content = append(content, piece[:max(n, 0)]...)
		if n < len(piece) {
			return string(content)
		}
	}
}
