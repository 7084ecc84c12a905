package cli

import (
	"io/fs"
	"os"

	"mrtools/internal/memory"
)

// readsStdin says that the tool's operands include it.
var readsStdin bool

// defaultBudget lets a pipeline of six tools fit in memory: its two ends, and four with a third of their share.
func (s *Shared) defaultBudget() int64 {
	isBetweenPipes := readsStdin && isPipe(os.Stdin) && s.Output == "" && isPipe(os.Stdout)
	if isBetweenPipes {
		return memory.DefaultBudget() / 3
	}
	return memory.DefaultBudget()
}

func isPipe(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&fs.ModeNamedPipe != 0
}
