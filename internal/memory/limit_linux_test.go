package memory

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheTightestCgroupCounts(t *testing.T) {
	root := t.TempDir()
	for name, limit := range map[string]string{
		"job/memory.max": "300", "job/step/memory.max": "max", "job/step/task/memory.max": "400", "free/memory.max": "max",
		"memory/memory.limit_in_bytes": "900", "memory/job/memory.limit_in_bytes": "500",
	} {
		name = filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		} else if err := os.WriteFile(name, []byte(limit+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for memberships, want := range map[string]uint64{
		"0::/job/step/task\n": 300,
		"0::/free\n":          0,
		"0::/../outside\n":    0,
		"5:cpu:/\n4:hugetlb,memory:/job\n0::/job\n": 500,
		"4:memory:/docker/unseen\n":                 900,
		"":                                          0,
	} {
		if got := cgroupLimit(memberships, root); got != want {
			t.Errorf("%q: got %d, want %d", memberships, got, want)
		}
	}
}
