package shell

import (
	"os"
	"os/exec"
	"path/filepath"

	"mrtools/internal/hint"
)

// ToolPath finds another of these tools: beside this one, or else on PATH.
func ToolPath(name string) (string, error) {
	if self, err := os.Executable(); err == nil {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(self), name)); err == nil {
			return path, nil
		}
	}
	path, err := exec.LookPath(name)
	return path, hint.With(err, "install all of mrtools into one directory")
}
