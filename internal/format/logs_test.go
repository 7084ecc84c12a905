package format

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"mrtools/internal/decimal"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// read returns the chosen fields of one line, with bars between them, or else its fault.
func read(t *testing.T, o Options, fields, line string) (string, error) {
	t.Helper()
	reader, err := o.NewReader()
	if err != nil {
		return "", err
	}
	origin := &record.Origin{Format: record.TSV, Head: record.Head{First: []byte(line), Directive: []byte("#Fields: a b c")}}
	origin.DeclareUnnamed(1)
	if err := reader.Settle(origin); err != nil {
		t.Fatal(err)
	}
	list := origin.ChooseAll(false)
	if fields != "" {
		list, err = origin.ParseList(fields)
	}
	var out record.Block
	if err == nil {
		err = reader.NewStage()(blockOf(origin, []byte(line)), &out)
	}
	if err != nil || len(out.Data) == 0 {
		return "", err
	}
	var table record.Table
	table.Index(out.Data, '\t', '\n')
	if table.Len() != 1 || table.Width(0) != max(origin.Width(), 1) {
		t.Fatalf("%q makes %q under the names %q", line, out.Data, origin.Names())
	}
	if list == nil {
		list = schema.List{{End: schema.Open}}
	}
	return string(table.AppendFields(nil, 0, list, '|')), nil
}

func layout(text string) Options { return Options{From: layoutName, LogFormat: text} }

func TestLogs(t *testing.T) {
	syslog, logfmt, clf := Options{From: "syslog"}, Options{From: "logfmt"}, Options{From: "clf"}
	rfc5424, cri := Options{From: "rfc5424"}, Options{From: "cri"}
	const request = ` - - [01/Mar/2026:09:00:05 +0100] "GET /a?b HTTP/1.1" 200 5`
	for _, c := range []struct {
		Options
		fields, line, want string
	}{
		{syslog, "", "Mar  1 09:00:00 web1 sshd[12]: Failed: a\tb", "Mar  1 09:00:00|web1|sshd|12|Failed: a␉b"},
		{syslog, "", "<13>Mar 1 09:00:00.25 h kernel: [1.5] up", "Mar 1 09:00:00.25|h|kernel||[1.5] up"},
		{syslog, "", " Dec 31 23:59:59 h last message repeated 2 times", "Dec 31 23:59:59|h|||last message repeated 2 times"},
		{syslog, "", "2026-03-01T09:00:00.123456+01:00 h postfix/smtpd[7]:", "2026-03-01T09:00:00.123456+01:00|h|postfix/smtpd|7|"},
		{syslog, "", "-- Boot 1f2e --", "not a syslog line"},
		{syslog, "", "May 19 12:28:36 cron[12]: done", "May 19 12:28:36||cron|12|done"},
		{syslog, "", "May 19 12:28:36 kernel: a: b", "May 19 12:28:36||kernel||a: b"},
		{syslog, "", "May 19 12:28:36 fe80:: app[10]:hello you", "May 19 12:28:36|fe80::|app|10|hello you"},
		{syslog, "", "May 19 12:28:36 box app:hello", "May 19 12:28:36|box|app||hello"},
		{syslog, "", "May 19 12:28:36 box app[10] <Notice>: x", "May 19 12:28:36|box|app|10|<Notice>: x"},
		{syslog, "", "May 19 12:28:36 box http://a.b is down", "May 19 12:28:36|box|||http://a.b is down"},
		{syslog, "", "May 19 12:28:36 box.example daemon.info prog[1]: x", "May 19 12:28:36|box.example|prog|1|x"},
		{syslog, "", "May 19 12:28:36 <user.warn> box prog: x", "May 19 12:28:36|box|prog||x"},
		{syslog, "", "May 19 12:28:36 box 10.0.0.1 prog[1]: x", "more than the host"},
		{syslog, "", "May 19 12:28:36 2026 box prog: x", "more than the host"},
		{syslog, "", "2026-03-01T09:00:00.1Z stdout F a: b", "--from cri"},
		{syslog, "", `<165>1 2026-03-01T09:00:00.003Z h app - ID47 [a@1 b="c] \"d"][e] ` + "\ufeffhi [x]", "2026-03-01T09:00:00.003Z|h|app||hi [x]"},
		{rfc5424, "", `<165>1 2026-03-01T09:00:00Z h app 7 ID47 [a@1 b="c"]`, `2026-03-01T09:00:00Z|h|app|7||local4|notice|ID47|[a@1 b="c"]`},
		{rfc5424, "", "<0>1 - - - - - -", "|||||kern|emerg||"},
		{rfc5424, "", "<13>1 2026-03-01T09:00:00Z h app 7 - no data", "no structured data"},
		{rfc5424, "", `<13>1 2026-03-01T09:00:00Z h app 7 - [a b="] x`, "no structured data"},
		{rfc5424, "", "<13>1 2026-03-01T09:00:00Z h app", "no pid"},
		{cri, "", "2026-03-01T09:00:00.1+01:00 stderr F  a\tb\r", "2026-03-01T09:00:00.1+01:00|stderr| a␉b"},
		{cri, "", "2026-03-01T09:00:00Z stdout F", "2026-03-01T09:00:00Z|stdout|"},
		{cri, "", "2026-03-01T09:00:00Z stdout F:x a", "2026-03-01T09:00:00Z|stdout|a"},
		{cri, "", "2026-03-01T09:00:00Z stdout Failed", "not a container's"},
		{cri, "", "2026-03-01 09:00:00Z stdout F a", "not a container's"},
		{logfmt, "", `req='GET /a HTTP/1.1' who='it's \'x\'' ms=3`, "GET /a HTTP/1.1|it's 'x'|3"},
		{logfmt, "", `a={b {c d} e} f=[::1]:80 g=[1 2] h='tis i=( j=2`, "{b {c d} e}|[::1]:80|[1 2]|'tis|(|2"},
		{logfmt, "", `a=1 msg="say \"hi\"\n\u00e9 C:\dir" empty= flag url=/x?y=z a=2`, `2|say "hi"␊é C:\dir||true|/x?y=z`},
		{logfmt, "", `panic: out of memory`, "no key=value"},
		{logfmt, "", `a="open`, "not closed"},
		{logfmt, "", `a="x"y`, "no space"},
		{logfmt, "", `a=1 =2`, "no key"},
		{clf, "ip,user,path", "example.com:443 10.0.0.1" + request, "10.0.0.1|-|/a"},
		{clf, "ip,ident,user", "203.0.113.9, 10.0.0.4, 10.0.0.5" + request, "203.0.113.9|-|-"},
		{clf, "ip,ident,user", "example.com 203.0.113.9,10.0.0.5" + request, "203.0.113.9|-|-"},
		{layout(`$http_x_forwarded_for $status $n`), "", "::1, fe80:: 200 5", "::1, fe80::|200|5"},
		{layout(`$http_user_agent $status $n`), "", "Go client 200 5", "$status is no number"},
		{layout(`"$a" $b`), "", `"1"`, "1|"},
		{layout(`$a $b $c`), "", `1`, `no " " after $a`},
		{clf, "ip,status", "  ::1" + request, "::1|200"},
		{clf, "ip", "10.0.0.2 10.0.0.1" + request, "more than three fields"},
		{layout(`$ip - $user [$time_local] "$request" $status ${n}ms`), "", "::1" + request + "ms", "::1||01/Mar/2026:09:00:05 +0100|GET /a?b HTTP/1.1|200|5|2026-03-01T09:00:05+01:00|GET|/a|b|HTTP/1.1"},
		{layout(`$time_local "$agent" $rest`), "agent,rest", `01/Mar/2026:09:00:05 +0100 "a \" b" c d`, `a \" b|c d`},
		{layout(`$upstream_status $host$request_uri $n`), "", "502, 504 : 200 a.com/x/y 3", "502, 504 : 200|a.com|/x/y|3"},
		{layout(`[$a] $b;`), "", "[1] 2; 3", "more after the last field"},
		{layout(`[$a] $b`), "", "[1 2", `no "] " after $a`},
		{layout(`$a$b`), "", "12", "nothing stands between $a and $b"},
		{layout(`${a $b`), "", "1 2", "no name follows"},
		{layout(`%h %u`), "", "1 2", "names no $field"},
	} {
		if got, err := read(t, c.Options, c.fields, c.line); err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %q and %v, want %q", c.line, got, err, c.want)
		}
	}
}

func pictured(value string) string { return string(record.AppendValue(nil, []byte(value))) }

func FuzzLogfmtReadsWhatGoQuotes(f *testing.F) {
	f.Add("a \"b\"\\\n\xff é", `k=v x="y`)
	f.Fuzz(func(t *testing.T, value, anyLine string) {
		if got, err := read(t, Options{From: "logfmt"}, "v,z", "a=1 v="+strconv.Quote(value)+" z=2"); err != nil || got != pictured(value)+"|2" {
			t.Errorf("got %q and %v", got, err)
		}
		anyLine, _, _ = strings.Cut(anyLine, "\n")
		if _, err := read(t, Options{From: "logfmt"}, "", anyLine); err != nil && !strings.Contains(err.Error(), "not logfmt") {
			t.Error(err)
		}
	})
}

func FuzzSyslogAgreesWithAPattern(f *testing.F) {
	pattern := regexp.MustCompile(`^([A-Z][a-z]{2} [ 1-3]\d \d\d:\d\d:\d\d) ([a-z]+) ([a-z]+)(?:\[(\d+)\])?: ([ -~]*)$`)
	f.Add("Mar  1 09:00:00 web cron[1]: a: b")
	f.Add("2026-03-01T09:00:00Z")
	f.Fuzz(func(t *testing.T, line string) {
		line, _, _ = strings.Cut(line, "\n")
		got, err := read(t, Options{From: "syslog"}, "", line)
		if want := pattern.FindStringSubmatch(line); want != nil && got != strings.Join(want[1:], "|") {
			t.Errorf("got %q and %v, want %q", got, err, want[1:])
		}
	})
}

func FuzzALayoutReadsWhatItWrote(f *testing.F) {
	f.Add(`$a [$time_local] "$request" ${b}x`, `1 [01/Mar/2026:09:00:05 +0100] "GET /" 2x`)
	f.Add("$request", "-")
	f.Fuzz(func(t *testing.T, text, line string) {
		line, _, _ = strings.Cut(line, "\n")
		_, err := read(t, layout(text), "", line)
		if _, placed := errors.AsType[*record.Error](err); err != nil && !placed && !strings.HasPrefix(err.Error(), "--log-format: ") {
			t.Error(err)
		}
		if value := strings.ReplaceAll(line, "]", ""); value != "-" {
			want := string(record.AppendText(nil, []byte(value))) + "|end" // in a log, as in TSV, a picture stands for what it shows
			if got, err := read(t, layout("[$a] $b"), "", fmt.Sprintf("[%s] end", value)); err != nil || got != want {
				t.Errorf("got %q and %v", got, err)
			}
		}
	})
}

func FuzzISOTimeAgreesWithItsShape(f *testing.F) {
	for at := range len("2026-03-01T09:00:00") {
		for _, c := range []byte("/09:-T\xb0") {
			text := []byte("2026-03-01T09:00:00")
			text[at] = c
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if startsWithISOTime(text) != decimal.StartsLike(text, "9999-99-99T99:99:99") {
			t.Errorf("%q", text)
		}
	})
}

// The check in read is that a record has all of its fields, and no more.
func FuzzLogLinesKeepTheirWidth(f *testing.F) {
	f.Add(`<165>1 2026-03-01T09:00:00Z h app 7 ID47 [a@1 b="c"] x`)
	f.Add("2026-03-01T09:00:00Z stdout P a")
	f.Add(`"a ""b""" - c`)
	f.Add(`1, 2 - - [01/Mar/2026:09:00:05 +0100] "GET /" 200 5`)
	f.Fuzz(func(t *testing.T, line string) {
		line, _, _ = strings.Cut(line, "\n")
		for _, name := range []string{"rfc5424", "cri", "w3c", "clf"} {
			_, err := read(t, Options{From: name}, "", line)
			if _, placed := errors.AsType[*record.Error](err); err != nil && !placed {
				t.Error(err)
			}
		}
	})
}
