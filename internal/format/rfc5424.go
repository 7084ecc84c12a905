package format

import (
	"bytes"

	"mrtools/internal/record"
)

// The names of a priority's parts, as logger(1) and syslog.conf spell them.
var (
	facilities = bytes.Fields([]byte("kern user mail daemon auth syslog lpr news uucp cron authpriv ftp ntp audit alert clock " +
		"local0 local1 local2 local3 local4 local5 local6 local7"))
	severities = bytes.Fields([]byte("emerg alert crit err warning notice info debug"))
)

// rfc5424Reader is the syslogReader that also gives the fields which only RFC 5424's lines have.
type rfc5424Reader struct{ fixedFields }

func newRFC5424Reader(Options) (Reader, error) { return new(rfc5424Reader), nil }

func (r *rfc5424Reader) Settle(first *record.Origin) error {
	r.settle(first, syslogNames[:], r.NewStage)
	return nil
}

func (r *rfc5424Reader) NewStage() record.Stage { return newSyslogStage(&r.fixedFields) }

// parseRFC5424 reads what follows the priority and the version.
func (f *syslogFields) parseRFC5424(rest []byte) (fault string) {
	end := len("-")
	f[syslogTime] = nil
	if startsWithISOTime(rest) {
		end = wordEnd(rest, len("2026-03-01T09:00:00"), ' ')
		f[syslogTime] = rest[:end]
	} else if !hasPrefix(rest, "- ") {
		return "no time after the version"
	}
	for _, field := range [...]int{syslogHost, syslogProgram, syslogPID, syslogID} {
		start := end + 1
		if end = wordEnd(rest, start, ' '); end <= start {
			return "no " + syslogNames[field]
		}
		f[field] = rest[start:end]
		if end == start+1 && rest[start] == '-' {
			f[field] = nil
		}
	}
	rest = rest[min(end+1, len(rest)):]
	size := len("-")
	f[syslogData] = nil
	if !hasPrefix(rest, "-") {
		size = structuredSize(rest)
		f[syslogData] = rest[:size]
	}
	if size == 0 || size < len(rest) && rest[size] != ' ' {
		return "no structured data, or - for it, after the message's id"
	}
	// rsyslog passes on the space that followed the colon of a traditional line.
	message := rest[min(size+1, len(rest)):]
	if hasPrefix(message, " ") {
		message = message[1:]
	}
	f[syslogMessage] = message
	if hasPrefix(message, "\ufeff") {
		f[syslogMessage] = message[len("\ufeff"):]
	}
	return ""
}

// structuredSize returns the length of the elements, such as [id@1 name="value"], that text starts with. It is 0 if one is not closed.
func structuredSize(text []byte) (size int) {
	for size < len(text) && text[size] == '[' {
		// A value must escape its brackets, but not every writer does. So one ends the element only after an even number of quotes.
		for quotes, isClosed := 0, false; !isClosed; {
			part, _, found := bytes.Cut(text[size:], []byte{']'})
			if !found {
				return 0
			}
			quotes += countUnescapedQuotes(part)
			size, isClosed = size+len(part)+1, quotes%2 == 0
		}
	}
	return size
}

func countUnescapedQuotes(text []byte) (count int) {
	if bytes.IndexByte(text, '\\') < 0 {
		return bytes.Count(text, []byte{'"'})
	}
	for at := closingQuote(text, 0); at >= 0; at = closingQuote(text, at+1) {
		count++
	}
	return count
}
