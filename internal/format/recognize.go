package format

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mrtools/internal/codec"
)

// endings are those of the files in each format.
var endings = map[string]string{
	".csv": csvName, ".json": jsonName, ".jsonl": jsonName, ".ndjson": jsonName, ".parquet": parquetName, ".xlsx": xlsxName, ".md": markdownName,
}

// bareEnding looks past an ending such as .gz.
func bareEnding(name string) string {
	if name = strings.ToLower(name); codec.OfName(name) != codec.Plain {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return path.Ext(name)
}

func ofEnding(name string) *format { return find(endings[bareEnding(name)]) }

// OfText returns the format of text that the name of an input gives, or "".
func OfText(name string) string {
	if f := ofEnding(name); f.newReader != nil && !f.isBinary() {
		return f.name
	}
	return ""
}

// OfSignature returns the format that the first bytes of an input prove, or "".
func OfSignature(name string, head []byte) string {
	switch {
	case codec.IsParquet(head):
		return parquetName
	case codec.IsWorkbook(name, head):
		return xlsxName
	}
	return ""
}

// OfResult returns the format that the name of an output gives, or "".
func OfResult(name string) string {
	if f := ofEnding(name); f.newEncoder != nil {
		return f.name
	}
	return ""
}

// OfOutput is OfResult for the formats that are no text, whose endings always count.
func OfOutput(name string) string {
	if f := find(endings[strings.ToLower(path.Ext(name))]); f.newEncoder != nil && f.isBinary() {
		return f.name
	}
	return ""
}

func (t Traits) isBinary() bool { return t.Binary || t.Sheets }

// HasPlainEnding reports whether a name is that of lines of text, or of compressed data.
func HasPlainEnding(name string) bool {
	return codec.OfName(name) != codec.Plain || slices.Contains([]string{".tsv", ".txt", ".log"}, path.Ext(name))
}

// Differ reports whether the endings of two names promise different formats.
func Differ(name, other string) bool {
	isKnown := func(name string) bool { return ofEnding(name).name != "" || bareEnding(name) == "."+Plain }
	return isKnown(name) && isKnown(other) && ofEnding(name).name != ofEnding(other).name
}

// WritesDocument reports whether the output is a kind of file that cannot be added to.
func (o Options) WritesDocument() bool {
	return o.Writes().Whole && slices.Contains(slices.Collect(maps.Values(endings)), o.To)
}
