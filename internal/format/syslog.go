package format

import (
	"bytes"
	"math/bits"
	"slices"

	"mrtools/internal/decimal"
	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// The fields of a system log. Those after the message are only for the rfc5424Reader.
const (
	syslogTime = iota
	syslogHost
	syslogProgram
	syslogPID
	syslogMessage
	syslogFacility
	syslogSeverity
	syslogID
	syslogData
)

var syslogNames = [...]string{"time", "host", "program", "pid", "message", "facility", "severity", "msgid", "data"}

type syslogFields [len(syslogNames)][]byte

// syslogReader reads the traditional layout of syslog's files, that with a time in RFC 3339's form, and RFC 5424.
type syslogReader struct{ fixedFields }

func newSyslogReader(Options) (Reader, error) { return new(syslogReader), nil }

func (r *syslogReader) Settle(first *record.Origin) error {
	r.settle(first, syslogNames[:syslogMessage+1], r.NewStage)
	return nil
}

func (r *syslogReader) NewStage() record.Stage { return newSyslogStage(&r.fixedFields) }

func newSyslogStage(r *fixedFields) record.Stage {
	fields := new(syslogFields)
	return r.stage("syslog line", fields[:], fields.parse)
}

func (f *syslogFields) parse(line []byte) (fault string) {
	line = f.cutPriority(line)
	if hasPrefix(line, "1 ") {
		return f.parseRFC5424(line[2:])
	}
	size := syslogTimeSize(line)
	if size == 0 || len(line) < size+2 || line[size] != ' ' {
		return "no time and host at the start"
	}
	f[syslogTime] = line[:size]
	f[syslogHost] = nil
	f[syslogID] = nil
	f[syslogData] = nil
	rest := f.cutLevel(line[size+1:])
	host, afterHost := cutWord(rest)
	switch {
	case len(host) == 0:
		return "no host after the time"
	case len(host) == len("stdout") && new(criLine).parse(line):
		return "it is a container's, for --from cri"
	case wordEnd(host, 0, '[') == len(host) && (host[len(host)-1] != ':' || isAddress(host)):
		f[syslogHost], rest = host, afterHost
	} // or else the line has no host, as on /dev/log, and this is its tag
	if f.setTag(rest) {
		return ""
	}
	if rest = f.cutLevel(rest); f.setTag(rest) {
		return ""
	}
	// Some lines, such as "last message repeated 2 times", name no program. But one word later, a tag shows a further field.
	_, later := cutWord(rest)
	if digits, _ := decimal.CutDigits(host); f.setTag(later) && (len(f[syslogPID]) > 0 || len(digits) == len(host)) {
		return "more than the host between the time and the program"
	}
	f[syslogProgram], f[syslogPID], f[syslogMessage] = nil, nil, rest
	return ""
}

// cutPriority reads one such as <13>, which lines have on the wire.
func (f *syslogFields) cutPriority(line []byte) (rest []byte) {
	f[syslogFacility], f[syslogSeverity] = nil, nil
	if !hasPrefix(line, "<") {
		return line
	}
	// Its length cannot be foreseen, so its digits are read without a branch for each.
	word := memory.Word(line, 1)
	count := bits.TrailingZeros64(firstEqual(word, '>')) / 8
	if count == 0 || count > len("191") || count+1 >= len(line) {
		return line
	}
	digits := (uint32(word) ^ 0x30303030) << (32 - 8*count)
	if (digits|(digits+0x76767676))&0x80808080 != 0 {
		return line
	}
	priority, end := int(digits>>8&0xff*100+digits>>16&0xff*10+digits>>24), count+1
	if facility := priority / 8; facility < len(facilities) {
		f[syslogFacility], f[syslogSeverity] = facilities[facility], severities[priority%8]
	}
	return line[end+1:]
}

// cutLevel reads a word such as daemon.info, which BusyBox writes after the host, or <daemon.info>, which FreeBSD writes before.
func (f *syslogFields) cutLevel(text []byte) (rest []byte) {
	dot := wordEnd(text, 0, '.')
	if dot == len(text) || text[dot] != '.' {
		return text
	}
	find := func(names [][]byte, name []byte) int {
		return slices.IndexFunc(names, func(known []byte) bool { return bytes.Equal(known, name) })
	}
	word, rest := cutWord(text[dot+1:])
	if word = bytes.TrimSuffix(word, []byte(">")); string(word) == "warn" {
		word = []byte("warning")
	}
	severity := find(severities, word)
	if severity < 0 {
		return text
	}
	facility := find(facilities, bytes.TrimPrefix(text[:dot], []byte("<")))
	if facility < 0 {
		return text
	}
	f[syslogFacility], f[syslogSeverity] = facilities[facility], severities[severity]
	return rest
}

// setTag reads "program[pid]: message", in which the pid, the space, or after a pid the colon may be missing.
func (f *syslogFields) setTag(text []byte) (found bool) {
	word, message := cutWord(text)
	tag := word
	if len(word) > 0 && word[len(word)-1] == ':' {
		tag = word[:len(word)-1]
	} else if end := bytes.IndexByte(word, ':'); end > 0 && !hasPrefix(word[end:], "://") {
		tag, message = word[:end], text[end+1:]
	}
	program, pid := tag, []byte(nil)
	if len(tag) > 0 && tag[len(tag)-1] == ']' {
		if open := bytes.LastIndexByte(tag, '['); open >= 0 {
			program, pid = tag[:open], tag[open+1:len(tag)-1]
		}
	}
	if len(tag) == len(word) { // it has no colon
		if digits, rest := decimal.CutDigits(pid); len(program) == 0 || len(digits) == 0 || len(rest) > 0 {
			return false
		}
	}
	f[syslogProgram], f[syslogPID], f[syslogMessage] = program, pid, message
	return true
}

// syslogTimeSize returns the length of the time that a line starts with, or 0.
func syslogTimeSize(line []byte) int {
	if len(line) < len("Mar 1 09:00:00") {
		return 0
	}
	if line[0] <= '9' {
		if !startsWithISOTime(line) {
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
	if line[0]-'A' > 25 || line[3] != ' ' || line[clock-2]-'0' > 9 || !decimal.StartsLike(line[clock-1:], " 99:99:99") {
		return 0
	}
	size := clock + len("09:00:00")
	if size < len(line) && line[size] == '.' {
		fraction, _ := decimal.CutDigits(line[size+1:])
		size += 1 + len(fraction)
	}
	return size
}
