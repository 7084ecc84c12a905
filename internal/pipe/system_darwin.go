package pipe

import "os"

const countUnread = 0x4004667f // FIONREAD

func splice(*Section, *os.File) {}

// Enlarge does nothing: macOS sizes its pipes itself.
func Enlarge(*os.File) {}

// MarkStdout does nothing: the two ends of a pipe share nothing here.
func MarkStdout() {}

// UnmarkStdout does nothing.
func UnmarkStdout() {}

// WriterFailed cannot tell.
func WriterFailed(*os.File) bool { return false }
