package pipe

import "io"

// Capacity is 0, since Lend always copies.
func Capacity(io.Writer) int { return 0 }

// Lend writes data.
func Lend(out io.Writer, data []byte) error {
	_, err := out.Write(data)
	return err
}
