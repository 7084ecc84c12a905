package source

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mrtools/internal/sealed"
)

// Partition is the columns that the NAME=VALUE directories above a file give to all of its records.
type Partition []Constant

// Constant is one of them.
type Constant struct{ Name, Value sealed.Text }

// emptyValue is how Hive and Spark spell null, and the empty text too.
const emptyValue = "__HIVE_DEFAULT_PARTITION__"

// partitionOf reads the directories of a path below an operand. Of a name that comes twice, the inner value counts.
func partitionOf(below string) (p Partition) {
	segments := strings.Split(below, "/")
	for _, segment := range segments[:len(segments)-1] {
		name, value, found := strings.Cut(segment, "=")
		if !found || name == "" {
			continue
		}
		if value == emptyValue {
			value = ""
		}
		c := Constant{sealed.Text(unescape(name)), sealed.Text(unescape(value))}
		p = append(slices.DeleteFunc(p, func(outer Constant) bool { return outer.Name == c.Name }), c)
	}
	return p
}

// unescape leaves a % that no two hex digits follow as it is, as Hive does.
func unescape(text string) string {
	var plain []byte
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '%' && i+2 < len(text) {
			if code, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				c, i = byte(code), i+2
			}
		}
		plain = append(plain, c)
	}
	return string(plain)
}

// Directory returns the name of the directory for a constant.
func (c Constant) Directory() string {
	name, value := escape(string(c.Name)), escape(string(c.Value))
	if strings.HasPrefix(name, ".") { // the directory would be hidden
		name = "%2E" + name[1:]
	}
	switch {
	case value == "":
		value = emptyValue
	case value == emptyValue || strings.EqualFold(value, "null"): // DuckDB takes the latter for null too
		value = fmt.Sprintf("%%%02X", value[0]) + value[1:]
	}
	return name + "=" + value
}

// escape does as Hive's FileUtils.escapePathName. It also escapes the bytes of text that is not UTF-8, which no object store takes.
func escape(text string) string {
	isUTF8 := strings.ToValidUTF8(text, "") == text
	var escaped bytes.Buffer
	for _, c := range []byte(text) {
		if c < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^", c) >= 0 || c >= 0x80 && !isUTF8 {
			fmt.Fprintf(&escaped, "%%%02X", c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}
