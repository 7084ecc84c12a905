//go:build !linux

package store

import "os"

func splice(*Section, *os.File) {}
