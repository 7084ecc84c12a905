package codec

import (
	"bytes"
	"strings"

	"mrtools/internal/hint"
)

// HeadSize is how many bytes Refuse looks at. A tar archive's mark comes last.
const HeadSize = 265

// Enough reports whether more of a stream's first bytes would tell Sniff and Refuse nothing new. A caller
// must also stop at the end of a line, which may be all that a live stream has.
func Enough(head []byte) bool {
	return len(head) >= HeadSize || len(head) >= MagicSize && Sniff(head) != Plain
}

// A signature tells a binary format. No mark could be the start of a line of text by accident.
type signature struct {
	offset       int
	mark         string
	what, remedy string // FILE stands for the file
}

const (
	zipMark    = "PK\x03\x04"
	saveAsXLSX = "save the sheet as xlsx, with no password, or as CSV"
	exportData = "export it as Parquet or CSV, and read that with --from parquet or --csv"
	takeBytes  = "to take its bytes as they are, use --raw"
	untar      = "unpack it with tar -xf FILE, and name the files that it holds"
	unzip      = "unpack it with unzip FILE, and name the files that it holds"
)

var parquet = signature{0, "PAR1\x15", "a Parquet file", "read it with --from parquet"}

var signatures = []signature{
	parquet,
	{0, "PARE\x15", "an encrypted Parquet file", "decrypt it, and read that with --from parquet"},
	{0, zipMark, "a zip archive", unzip},
	{0, "PK\x05\x06", "a zip archive", unzip},
	{0, "PK\x07\x08", "a zip archive", unzip},
	{257, "ustar\x0000", "a tar archive", untar},
	{257, "ustar  \x00", "a tar archive", untar},
	{0, "7z\xbc\xaf\x27\x1c", "a 7z archive", "unpack it with 7z x FILE, and name the files that it holds"},
	{0, "Rar!\x1a\x07", "a RAR archive", "unpack it with unrar x FILE, and name the files that it holds"},
	{0, "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "an xls, an encrypted or another Office file", saveAsXLSX},
	{0, "%PDF-1.", "a PDF file", "pipe in its text, from pdftotext -layout FILE -"},
	{0, "%PDF-2.", "a PDF file", "pipe in its text, from pdftotext -layout FILE -"},
	{0, "SQLite format 3\x00", "an SQLite database", "use --csv, and pipe in a table, from sqlite3 -csv -header FILE 'select * from TABLE'"},
	{8, "DUCK@\x00\x00\x00", "a DuckDB database", "use --csv, and pipe in a table, from duckdb -csv FILE 'from TABLE'"},
	{0, "ARROW1\x00\x00", "an Arrow file", exportData},
	{0, "Obj\x01", "an Avro file", exportData},
	{0, "SEQ\x06", "a Hadoop sequence file", "pipe in its text, from hadoop fs -text FILE"},
	{0, "LPKSHHRH", "a systemd journal", "use --from json, and pipe in journalctl -o json --file FILE"},
	{0, "\x1f\x9d", "compressed with compress", "pipe in its content, from gzip -dc FILE"},
	{0, "\x5d\x00\x00\x80\x00", "compressed with lzma", "pipe in its content, from xz -dc FILE"},
	{0, "LZIP\x01", "compressed with lzip", "pipe in its content, from lzip -dc FILE"},
	{0, "\x89LZO\x00", "compressed with lzop", "pipe in its content, from lzop -dc FILE"},
	{0, "\x82SNAPPY\x00", "compressed with snappy-java", "pipe in its content, from snzip -dc FILE"},
	{0, "\xff\xfe\x00\x00", "in UTF-32", "pipe in its text, from iconv -f UTF-32 -t UTF-8 FILE"},
	{0, "\x00\x00\xfe\xff", "in UTF-32", "pipe in its text, from iconv -f UTF-32 -t UTF-8 FILE"},
	{0, "\x89PNG\r\n", "a PNG image", takeBytes},
	{0, "\xff\xd8\xff", "a JPEG image", takeBytes},
	{0, "\x7fELF", "a program", takeBytes},
}

func (s *signature) matches(head []byte) bool {
	return len(head) > s.offset && head[s.offset] == s.mark[0] && bytes.HasPrefix(head[s.offset:], []byte(s.mark))
}

// IsParquet reports whether data that starts with head is a Parquet file.
func IsParquet(head []byte) bool { return parquet.matches(head) }

// Refuse returns an error if the named input, which starts with head, is in a binary format that people
// take for data. The caller adds the name.
func Refuse(name string, head []byte) error {
	s, found := identify(name, head)
	if !found {
		return nil
	}
	if name == "stdin" || strings.Contains(name, "://") {
		name = "FILE"
	}
	return hint.Errorf(strings.ReplaceAll(s.remedy, "FILE", hint.Quote(name)), "this is %s, not plain text", s.what)
}

func identify(name string, head []byte) (signature, bool) {
	switch {
	case IsWorkbook(name, head):
		return signature{what: "an xlsx or other Office file", remedy: "read a workbook with mrmap --from xlsx FILE"}, true
	case IsZip(head) && (&signature{offset: memberName, mark: "mimetype"}).matches(head):
		return signature{what: "an ods or other OpenDocument file", remedy: saveAsXLSX}, true
	case bytes.HasPrefix(head, []byte("ORC")) && (strings.HasSuffix(name, ".orc") || bytes.HasPrefix(head[min(4, len(head)):], []byte{0, 0})):
		return signature{what: "an ORC file", remedy: exportData}, true
	}
	for i := range signatures {
		if signatures[i].matches(head) {
			return signatures[i], true
		}
	}
	return signature{}, false
}

// memberName is where a zip archive has the name of its first member.
const memberName = 30

// IsZip reports whether data that starts with head is a zip archive with a member.
func IsZip(head []byte) bool { return bytes.HasPrefix(head, []byte(zipMark)) }

// IsWorkbook looks at the name of a zip archive, and at that of its first member.
func IsWorkbook(name string, head []byte) bool {
	if !IsZip(head) {
		return false
	}
	for _, member := range []string{"[Content_Types].xml", "_rels/", "docProps/", "xl/"} {
		if (&signature{offset: memberName, mark: member}).matches(head) {
			return true
		}
	}
	return strings.HasSuffix(name, ".xlsx")
}
