package clitest

import (
	"strconv"
	"strings"
	"testing"
)

// ExpectPeak checks the peak memory of a job, as time -f%M has printed it.
// Tests use time because the system counts their own memory as that of a child that they start directly.
func ExpectPeak(t *testing.T, job, printed string, mostMiB int) {
	t.Helper()
	peakKiB, err := strconv.Atoi(strings.TrimSpace(printed))
	if err != nil {
		t.Fatalf("%s: %s", job, printed)
	}
	report := t.Logf
	if peakKiB > mostMiB<<10 && !Race() {
		report = t.Errorf
	}
	report("the peak is %.1f MiB, and may be %d: %s", float64(peakKiB)/1024, mostMiB, job)
}
