package pipe

import "os"

func splice(*Section, *os.File) {}

// Enlarge does nothing: macOS sizes its pipes itself.
func Enlarge(*os.File) {}
