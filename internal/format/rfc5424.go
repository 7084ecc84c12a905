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
	if size := syslogTimeSize(rest); size > 0 && rest[0] <= '9' && size < len(rest) {
		f[syslogTime], rest = rest[:size], rest[size+1:]
	} else if f[syslogTime] = nil; hasPrefix(rest, "- ") {
		rest = rest[2:]
	} else {
		return "no time after the version"
	}
	for _, field := range [...]int{syslogHost, syslogProgram, syslogPID, syslogID} {
		var word []byte
		if word, rest = cutWord(rest); len(word) == 0 {
			return "no " + syslogNames[field]
		} else if f[field] = word; string(word) == "-" {
			f[field] = nil
		}
	}
	size := len("-")
	if f[syslogData] = nil; !hasPrefix(rest, "-") {
		size = structuredSize(rest)
		f[syslogData] = rest[:size]
	}
	if size == 0 || size < len(rest) && rest[size] != ' ' {
		return "no structured data, or - for it, after the message's id"
	}
	// rsyslog passes on the space that followed the colon of a traditional line.
	message := bytes.TrimPrefix(rest[min(size+1, len(rest)):], []byte(" "))
	f[syslogMessage] = bytes.TrimPrefix(message, []byte("\ufeff"))
	return ""
}

// structuredSize returns the length of the elements, such as [id@1 name="value"], that text starts with. It is 0 if one is not closed.
func structuredSize(text []byte) (size int) {
	for size < len(text) && text[size] == '[' {
		for size++; size < len(text) && text[size] != ']'; size++ {
			if text[size] == '"' {
				if size = closingQuote(text, size+1); size < 0 {
					return 0
				}
			}
		}
		if size++; size > len(text) {
			return 0
		}
	}
	return size
}
