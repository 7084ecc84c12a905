package format

import (
	"bytes"
	"regexp"
	"slices"
	"time"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/record"
)

// The fields of a web server's log.
const (
	logIP = iota
	logIdent
	logUser
	logTime
	logMethod
	logPath
	logQuery
	logProtocol
	logStatus
	logBytes
	logReferer
	logAgent
	logFields
)

var logNames = [logFields]string{"ip", "ident", "user", "time", "method", "path", "query", "protocol", "status", "bytes", "referer", "agent"}

// clfReader reads the common and combined log formats.
type clfReader struct{ fixedFields }

func newCLFReader(Options) (Reader, error) { return new(clfReader), nil }

func (r *clfReader) Settle(first *record.Origin) error {
	r.settle(first, logNames[:], r.NewStage)
	first.NameRemedy = func(name string) string {
		if afterAgent := regexp.MustCompile(`" "(\\.|[^"\\])*" +\S`); !afterAgent.Match(first.First) {
			return ""
		}
		return "for one that follows these, give in place of --from clf: --log-format " +
			hint.Quote(`$ip $ident $user [$time_local] "$request" $status $bytes "$referer" "$agent" $`+name)
	}
	return nil
}

func (r *clfReader) NewStage() record.Stage {
	l := &logParser{splitsRequest: slices.Contains(r.first.Wanted()[logMethod:logProtocol+1], true)}
	return r.stage("common or combined log line", l.fields[:], l.parse)
}

type logParser struct {
	fields        [logFields][]byte
	splitsRequest bool // no request is bad, so that is needed only for its fields

	// Lines mostly share their day and zone, so those are converted only when they change.
	day, zone string
	time      []byte
}

// parse sets the fields, or says what is wrong with the line.
func (l *logParser) parse(line []byte) (fault string) {
	const timeSize = len(`[10/Oct/2000:13:55:36 -0700]`)
	f := &l.fields
	var rest []byte
	f[logIP], rest = cutClient(line)
	f[logIdent], rest = cutClient(rest) // it is the address after a virtual host
	end := indexTime(rest)
	if end < 0 || len(rest) < end+1+timeSize || len(f[logIP]) == 0 {
		return "no [time] after the address, ident and user"
	}
	// A user's name may hold spaces, but so would a further field in front.
	f[logUser], rest = rest[:end], rest[end+1:]
	if string(f[logIdent]) != "-" && bytes.IndexByte(f[logUser], ' ') >= 0 {
		if isAddress(f[logIP]) || !isAddress(f[logIdent]) {
			return "more than three fields before the time"
		}
		f[logIP] = f[logIdent] // the first was a virtual host
		f[logIdent], f[logUser] = cutWord(f[logUser])
	}
	if rest[timeSize-1] != ']' || !l.setTime(rest[1:timeSize-1]) {
		return "a bad time"
	}
	request, rest, ok := cutQuoted(rest[timeSize:])
	if !ok {
		return "no request in quotes"
	}
	if l.splitsRequest {
		l.setRequest(request)
	}
	if f[logStatus], rest, ok = cutCount(rest, nil); ok {
		f[logBytes], rest, ok = cutCount(rest, zero)
	}
	if !ok {
		return "no status and size after the request"
	}
	f[logReferer], f[logAgent] = nil, nil
	for i := logReferer; i <= logAgent && bytes.HasPrefix(rest, []byte(` "`)); i++ {
		if f[i], rest, ok = cutQuoted(rest); !ok {
			return "the quotes of the " + logNames[i] + " are not closed"
		}
	}
	return ""
}

// cutClient is cutWord for an address. Of a list, as X-Forwarded-For has, the first is the client and the others are proxies.
func cutClient(text []byte) (client, rest []byte) {
	end := wordEnd(text, 0, ',')
	if end < len(text) && text[end] == ' ' {
		return text[:end], text[end+1:]
	}
	word, rest := cutWord(text)
	client, _, _ = bytes.Cut(word, []byte{','})
	for bytes.HasSuffix(word, []byte{','}) {
		word, rest = cutWord(rest)
	}
	return client, rest
}

func isAddress(text []byte) bool {
	if bytes.Count(text, []byte(":")) >= 2 {
		return len(bytes.Trim(text, "0123456789abcdefABCDEF:.")) == 0
	}
	return bytes.Count(text, []byte(".")) == 3 && len(bytes.Trim(text, "0123456789.")) == 0
}

var zero = []byte("0")

// indexTime finds the space before the time. Clients choose the user's name, which may hold a bracket too.
func indexTime(text []byte) int {
	const quoteAt = len(` [10/Oct/2000:13:55:36 -0700] `)
	for i := 0; i+quoteAt < len(text); i++ {
		if text[i] == ' ' && text[i+1] == '[' && text[i+quoteAt] == '"' && text[i+quoteAt-1] == ' ' {
			return i
		}
	}
	return bytes.Index(text, []byte(" ["))
}

// cutQuoted reads a space and a text in quotes, inside which a backslash protects the next byte.
func cutQuoted(text []byte) (quoted, rest []byte, ok bool) {
	if len(text) < 2 || string(text[:2]) != ` "` {
		return nil, nil, false
	}
	for end := closingQuote(text, 2); end >= 0; end = closingQuote(text, end+1) {
		if end+1 == len(text) || text[end+1] <= ' ' {
			return text[2:end], text[end+1:], true
		}
	}
	return nil, nil, false
}

// cutCount reads a space and then digits, or a hyphen, which stands for absent.
func cutCount(text, absent []byte) (count, rest []byte, ok bool) {
	if len(text) < 2 || text[0] != ' ' {
		return nil, nil, false
	}
	if count, rest = decimal.CutDigits(text[1:]); len(count) == 0 {
		count, rest, ok = absent, text[2:], text[1] == '-'
	} else {
		ok = true
	}
	return count, rest, ok && (len(rest) == 0 || rest[0] <= ' ')
}

// setTime converts a time such as 10/Oct/2000:13:55:36 -0700.
func (l *logParser) setTime(text []byte) bool {
	if len(text) != len("10/Oct/2000:13:55:36 -0700") {
		return false
	}
	day, clock, zone := text[:12], text[12:20], text[20:]
	if string(day) != l.day || string(zone) != l.zone {
		parsed, err := time.Parse("02/Jan/2006:15:04:05 -0700", string(day)+"00:00:00"+string(zone))
		if err != nil {
			return false
		}
		l.day = string(day)
		l.zone = string(zone)
		l.time = parsed.AppendFormat(l.time[:0], time.RFC3339)
	}
	*(*[8]byte)(l.time[len("2000-10-10T"):]) = [8]byte(clock)
	l.fields[logTime] = l.time
	isHour := clock[0] < '2' || clock[0] == '2' && clock[1] < '4'
	isMinute := clock[3] < '6'
	isSecond := clock[6] < '6' || string(clock[6:]) == "60"
	return decimal.StartsLike(clock, "99:99:99") && isHour && isMinute && isSecond
}

// setRequest leaves the request's fields empty if it is junk, as scanners and TLS handshakes send.
func (l *logParser) setRequest(request []byte) {
	f := &l.fields
	f[logMethod] = nil
	f[logPath] = nil
	f[logQuery] = nil
	f[logProtocol] = nil
	method, target := cutWord(request)
	for _, c := range method {
		if c-'A' > 'Z'-'A' && c != '-' && c != '_' {
			return
		}
	}
	space := bytes.LastIndexByte(target, ' ')
	switch {
	case len(method) == 0:
		return
	case space > 0 && bytes.HasPrefix(target[space:], []byte(" HTTP/")):
		target, f[logProtocol] = target[:space], target[space+1:]
	case space >= 0 || !bytes.HasPrefix(target, []byte("/")): // HTTP/0.9 names no protocol
		return
	}
	if mark := bytes.IndexByte(target, '?'); mark >= 0 {
		target, f[logQuery] = target[:mark], target[mark+1:]
	}
	f[logMethod], f[logPath] = method, target
}
