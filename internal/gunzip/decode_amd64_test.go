//go:build !purego

package gunzip

import "testing"

func TestPortableTwin(t *testing.T) {
	defer func(had bool) { hasBMI2 = had }(hasBMI2)
	hasBMI2 = false
	TestRestoresWhatWasCompressed(t)
	TestDamageIsJudgedAsByTheStandardLibrary(t)
}
