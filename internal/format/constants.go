package format

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"

	"mrtools/internal/source"
)

// Extensible is a Keyed format to whose records fields can be added.
type Extensible interface {
	// Extender returns a function that appends a line with some constants as further fields. first is the input's first record.
	Extender(first []byte, constants source.Partition) func(out, line []byte) []byte
}

// Extender implements Extensible. A value is a whole number if it is spelled as one, null if it is empty, and else a string.
func (r *jsonReader) Extender(first []byte, constants source.Partition) func(out, line []byte) []byte {
	var keys []string
	if r.IsRecord(first) {
		keys = leafPaths(bytes.TrimSpace(first), 1)
	}
	var members []byte
	for _, c := range constants {
		if slices.Contains(keys, string(c.Name)) {
			continue
		}
		name, _ := json.Marshal(string(c.Name)) // any string can be
		value, _ := json.Marshal(string(c.Value))
		if c.Value == "" {
			value = []byte("null")
		} else if n, err := strconv.ParseInt(string(c.Value), 10, 50); err == nil && strconv.FormatInt(n, 10) == string(c.Value) {
			value = []byte(c.Value)
		}
		members = slices.Concat(members, []byte(","), name, []byte(":"), value)
	}
	return func(out, line []byte) []byte {
		body, isClosed := bytes.CutSuffix(bytes.TrimRight(line, " \t\r"), []byte("}"))
		if !isClosed || members == nil {
			return append(out, line...)
		}
		added := members
		if bytes.HasSuffix(bytes.TrimRight(body, " \t"), []byte("{")) { // no member comes before
			added = members[1:]
		}
		return append(append(append(out, body...), added...), '}')
	}
}

// Extender implements Extensible.
func (r *logfmtReader) Extender(_ []byte, constants source.Partition) func(out, line []byte) []byte {
	var pairs []byte
	for _, c := range constants {
		pairs = strconv.AppendQuote(append(pairs, " "+c.Name+"="...), string(c.Value))
	}
	return func(out, line []byte) []byte {
		if out = append(out, line...); bytes.IndexByte(line, '=') < 0 { // it is blank, or is to stay bad
			return out
		}
		return append(out, pairs...)
	}
}
