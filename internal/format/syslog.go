package format

import (
	"bytes"

	"mrtools/internal/decimal"
	"mrtools/internal/record"
)

// The fields of a system log.
const (
	syslogTime = iota
	syslogHost
	syslogProgram
	syslogPID
	syslogMessage
	syslogFields
)

// syslogReader reads the traditional layout of syslog's files, and that with a time in RFC 3339's form.
type syslogReader struct{ fixedFields }

func newSyslogReader(Options) (Reader, error) { return new(syslogReader), nil }

func (r *syslogReader) Settle(first *record.Origin) error {
	r.settle(first, []string{"time", "host", "program", "pid", "message"}, r.NewStage)
	return nil
}

func (r *syslogReader) NewStage() record.Stage {
	fields := new([syslogFields][]byte)
	return r.stage("syslog line", fields[:], func(line []byte) string { return parseSyslog(fields, line) })
}

func parseSyslog(f *[syslogFields][]byte, line []byte) (fault string) {
	if len(line) > 0 && line[0] == '<' { // a priority, as it is on the wire
		if digits, rest := decimal.CutDigits(line[1:]); len(digits) > 0 && bytes.HasPrefix(rest, []byte(">")) {
			line = rest[1:]
		}
	}
	size := syslogTimeSize(line)
	if size == 0 || len(line) < size+2 || line[size] != ' ' {
		return "no time and host at the start"
	}
	f[syslogTime] = line[:size]
	host, rest := cutWord(line[size+1:])
	if len(host) == 0 {
		return "no host after the time"
	}
	f[syslogHost], f[syslogProgram], f[syslogPID], f[syslogMessage] = host, nil, nil, rest
	// Some lines, such as "last message repeated 2 times", name no program.
	tag, message := cutWord(rest)
	if len(tag) == 0 || tag[len(tag)-1] != ':' {
		return ""
	}
	tag = tag[:len(tag)-1]
	if len(tag) > 0 && tag[len(tag)-1] == ']' {
		if open := bytes.LastIndexByte(tag, '['); open >= 0 {
			tag, f[syslogPID] = tag[:open], tag[open+1:len(tag)-1]
		}
	}
	f[syslogProgram], f[syslogMessage] = tag, message
	return ""
}

// syslogTimeSize returns the length of the time that a line starts with, or 0.
func syslogTimeSize(line []byte) int {
	if len(line) < len("Mar 1 09:00:00") {
		return 0
	}
	if line[0] <= '9' {
		if !fits(line, "9999-99-99T99:99:99") {
			return 0
		}
		const clock = len("2026-03-01T09:00:00")
		zone, _ := cutWord(line[clock:])
		return clock + len(zone)
	}
	clock := len("Mar  1 ")
	if line[5] == ' ' { // the day is not padded
		clock--
	}
	if line[0]-'A' > 25 || line[3] != ' ' || line[clock-2]-'0' > 9 || !fits(line[clock-1:], " 99:99:99") {
		return 0
	}
	size := clock + len("09:00:00")
	if size < len(line) && line[size] == '.' {
		fraction, _ := decimal.CutDigits(line[size+1:])
		size += 1 + len(fraction)
	}
	return size
}
