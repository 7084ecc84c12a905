package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"mrtools/internal/clitest"
)

// logForms are ways to write a record with a time. In line, %[1]s is that, and %[2]d the record's number,
// which is wide so that the log is large enough to be sought.
var logForms = []struct {
	options             string
	header, line, stamp string
}{
	{"--from clf -f path", "", `192.0.2.1 - - [%s] "GET /%0850d HTTP/1.1" 200 5` + "\n", "02/Jan/2006:15:04:05 -0700"},
	{"--from json -H", "", `{"time":"%s","n":"%0850d"}` + "\n", time.RFC3339Nano},
	{"-H --tz Asia/Tokyo", "\ufeffn\ttime\r\n", "%0850[2]d\t%[1]s\r\n", time.DateTime},
	{"--csv", "time,note\n", "%s,\"a\n2001-01-01,%0850d\"\n", time.RFC3339},
	{"--from syslog --record-start ^2", "", "%s box app: failed\n\tat %0850d\n\tat main\n", time.RFC3339},
	{`--record-start ^\[ --match ^\[(?P<time>[^]]+)\].(.*) -H --tz Asia/Tokyo`, "", "[%s] failed\n  at %0850d\n", time.DateTime},
}

func TestSinceAndUntilGiveWhatWhereGives(t *testing.T) {
	r, tokyo := rand.New(rand.NewPCG(1, 2)), time.FixedZone("", 9*3600)
	start := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	for _, form := range logForms {
		const count, step = 20_000, 2 * time.Second
		var log strings.Builder
		log.WriteString(form.header)
		for i := range count {
			at := start.Add(time.Duration(i)*step - time.Duration(r.Int64N(int64(299*time.Second))))
			fmt.Fprintf(&log, form.line, at.In(tokyo).Format(form.stamp), i)
		}
		path, options := clitest.TempFile(t, log.String()), strings.Fields(form.options)
		for _, length := range []time.Duration{time.Minute, time.Hour, 100 * time.Hour} {
			from := start.Add(time.Duration(r.Int64N(int64(count * step))))
			since, until := from.Format(time.RFC3339Nano), from.Add(length).Format(time.RFC3339)
			want := clitest.Output(t, "", "mrmap", slices.Concat(options, []string{"--where", "time>=" + since, "--where", "time<" + until, path})...)
			if strings.Count(want, "\n") < 2 {
				t.Fatalf("%s: nothing lies from %s to %s", form.options, since, until)
			}
			clitest.Expect(t, want, "", "mrmap", slices.Concat(options, []string{"--since", since, "--until", until, path})...)
		}
	}
}
