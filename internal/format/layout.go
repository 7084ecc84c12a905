package format

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// layoutReader reads logs whose layout is given as nginx's log_format has it.
type layoutReader struct {
	fixedFields
	prefix    string
	variables []variable
	names     []string // of the variables, and then of the fields that come from them
	derived   []derivedField
}

// variable is a field, and the text that follows it.
type variable struct {
	name, after string
	quoted      bool // a backslash protects a quote in it
	isList      bool // nginx joins the values of several proxies or upstream servers by ", "
	isUpstream  bool // and those of several groups of servers by " : "
	isCount     bool // it is checked, to show that a value before it had a space
	least       int  // how many bytes it has before it can end
}

// derivedField is one of clf's fields, which comes from $request or $time_local.
type derivedField struct{ column, clfField int }

func newLayoutReader(o Options) (Reader, error) {
	r := new(layoutReader)
	if err := r.compile(o.LogFormat); err != nil {
		return nil, hint.With(fmt.Errorf("--log-format: %w", err), `write it as in nginx's log_format, in single quotes: '$host [$time_local] "$request" $status'`)
	}
	for _, v := range r.variables {
		r.names = append(r.names, v.name)
	}
	for clfField := logTime; clfField <= logProtocol; clfField++ {
		from := "request"
		if clfField == logTime {
			from = "time_local"
		}
		if slices.Contains(r.names, from) && !slices.Contains(r.names, logNames[clfField]) {
			r.derived = append(r.derived, derivedField{len(r.names), clfField})
			r.names = append(r.names, logNames[clfField])
		}
	}
	return r, nil
}

var nginxCounts = []string{"status", "body_bytes_sent", "bytes_sent", "request_length", "request_time", "msec"}

func (r *layoutReader) compile(layout string) error {
	pieces := strings.Split(layout, "$")
	r.prefix = strings.TrimLeft(pieces[0], " ")
	if len(pieces) == 1 {
		return errors.New("it names no $field")
	}
	before, mayShift := r.prefix, false
	for _, piece := range pieces[1:] {
		braced, isBraced := strings.CutPrefix(piece, "{")
		after := strings.TrimLeft(braced, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
		v := variable{name: braced[:len(braced)-len(after)], after: after}
		if isBraced {
			v.after, isBraced = strings.CutPrefix(after, "}")
		}
		switch {
		case v.name == "" || strings.HasPrefix(piece, "{") != isBraced:
			return fmt.Errorf("no name follows the $ in %q", "$"+piece)
		case before == "" && len(r.variables) > 0 && !strings.HasSuffix(v.name, "uri"): // a path starts with a slash
			return fmt.Errorf("nothing stands between $%s and $%s; give the two one name", r.variables[len(r.variables)-1].name, v.name)
		}
		v.quoted = strings.HasSuffix(before, `"`) && strings.HasPrefix(v.after, `"`)
		isHeader := strings.Contains(v.name, "http_") || strings.HasSuffix(v.name, "_forwarded_for")
		v.isUpstream = strings.HasPrefix(v.name, "upstream_") && strings.HasPrefix(v.after, " ")
		v.isList = v.isUpstream || isHeader && strings.HasPrefix(v.after, " ")
		v.isCount = mayShift && slices.Contains(nginxCounts, v.name)
		mayShift = mayShift || (isHeader || v.name == "request") && strings.HasPrefix(v.after, " ")
		if v.name == "time_local" {
			v.least = len("10/Oct/2000:13:55:36 -0700")
		}
		r.variables, before = append(r.variables, v), v.after
	}
	return nil
}

func (r *layoutReader) Settle(first *record.Origin) error {
	r.settle(first, r.names, r.NewStage)
	if i := slices.Index(r.names, logTraits.TimeField); i >= 0 && i < len(r.variables) { // the user's own $time may hold anything
		first.Declare(schema.Stored, schema.Untyped(r.names...))
	}
	return nil
}

func (r *layoutReader) NewStage() record.Stage {
	p := &layoutParser{layoutReader: r, fields: make([][]byte, len(r.names)), time: -1, request: -1}
	wanted := r.first.Wanted()
	for _, d := range r.derived {
		switch {
		case !wanted[d.column]:
		case d.clfField == logTime:
			p.time = slices.Index(r.names, "time_local")
		default:
			p.request = slices.Index(r.names, "request")
		}
	}
	return r.stage("line in the layout of --log-format", p.fields, p.parse)
}

type layoutParser struct {
	*layoutReader
	fields        [][]byte
	time, request int // the variables that wanted fields come from, or -1
	clf           logParser
}

func (p *layoutParser) parse(line []byte) (fault string) {
	if !hasPrefix(line, p.prefix) {
		return fmt.Sprintf("it does not start with %q", p.prefix)
	}
	rest := line[len(p.prefix):]
	for i := range p.variables {
		v := &p.variables[i]
		size := v.size(rest, i == len(p.variables)-1)
		if size < 0 && i == len(p.variables)-2 && p.variables[i+1].after == "" {
			size = v.sizeAtEnd(rest)
		}
		if size < 0 {
			return fmt.Sprintf("no %q after $%s", v.after, v.name)
		}
		p.fields[i], rest = rest[:size], rest[min(size+len(v.after), len(rest)):]
		if v.isCount && len(bytes.Trim(p.fields[i], "0123456789.-")) > 0 {
			return fmt.Sprintf("$%s is no number, so a field before it may need quotes", v.name)
		}
		if size == 1 && p.fields[i][0] == '-' {
			p.fields[i] = p.fields[i][:0] // not nil, since the searches read past its end
		}
	}
	if !record.IsBlank(rest) {
		return "there is more after the last field"
	}
	if p.time >= 0 && !p.clf.setTime(p.fields[p.time]) {
		return "a bad time"
	}
	if p.request >= 0 {
		p.clf.setRequest(p.fields[p.request])
	}
	for _, d := range p.derived {
		p.fields[d.column] = p.clf.fields[d.clfField]
	}
	return ""
}

// size returns the length of the variable's value at the start of text, or -1 if nothing ends it.
func (v *variable) size(text []byte, isLast bool) int {
	switch {
	case v.after == "" && isLast:
		return len(text)
	case v.after == "":
		return bytes.IndexByte(text, '/')
	}
	for end := min(v.least, len(text)); ; end++ {
		length := indexNear(text[end:], v.after[0])
		if length < 0 {
			return -1
		}
		switch end += length; {
		case len(v.after) > 1 && !hasPrefix(text[end:], v.after):
		case v.quoted && isEscaped(text, end):
		case v.isList && end > 0 && text[end-1] == ',':
		case v.isUpstream && (end > 0 && text[end-1] == ':' || hasPrefix(text[end:], " : ")):
		default:
			return end
		}
	}
}

// sizeAtEnd is size for a line whose last field is empty, and which has lost the blanks before that.
func (v *variable) sizeAtEnd(text []byte) int {
	after := strings.TrimRight(v.after, " \t")
	if after == v.after || len(text) == 0 || !bytes.HasSuffix(text, []byte(after)) {
		return -1
	}
	return len(text) - len(after)
}

func hasPrefix(text []byte, prefix string) bool {
	if len(text) < len(prefix) {
		return false
	}
	for i := range len(prefix) { // these are a byte or two, for which a call costs more
		if text[i] != prefix[i] {
			return false
		}
	}
	return true
}
