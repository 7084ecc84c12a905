//go:build !purego

package inflate

import "testing"

func TestOlderProcessors(t *testing.T) {
	defer func(had bool) { hasAVX2 = had }(hasAVX2)
	hasAVX2 = false
	TestAgreesWithTheStandardLibrary(t)
}
