package source

import (
	"io/fs"
	"os"

	"mrtools/internal/pipe"
)

// signatureSize is enough for any format that is known by its content.
const signatureSize = 128

// Signature returns the first bytes of an input, and takes none of them. It waits for those of a pipe on stdin.
// It returns nil where that cannot be done; what is wrong with the input then shows when it is read.
func (in Input) Signature() []byte {
	head := make([]byte, signatureSize)
	if in.IsStdinPipe() {
		return head[:pipe.Peek(os.Stdin, head)]
	}
	if size, _ := in.Size(); size == 0 {
		return nil
	}
	f, err := in.Alone().Open()
	if err != nil {
		return nil
	}
	defer f.Close()
	n, _ := f.ReadAt(head[:min(int64(len(head)), in.Info.Size())], f.Start)
	return head[:n]
}

// IsStdinPipe reports whether the input is stdin, and that a pipe.
func (in Input) IsStdinPipe() bool {
	return in.Path == Stdin && in.Info != nil && in.Info.Mode()&fs.ModeNamedPipe != 0
}

// Alone returns the input for a reading that is not in its turn, and so must start no download of its neighbours.
func (in Input) Alone() Input {
	in.queue = nil
	return in
}
