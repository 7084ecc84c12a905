//go:build !amd64 || purego

package aggregate

var glance = glancePortable
