package codec

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"unicode/utf8"
)

// The codecs that are only read, and have no signature to be known by.
const (
	Brotli       Codec = "brotli"
	Zlib         Codec = "zlib"
	HadoopSnappy Codec = "snappy or Hadoop snappy"
	HadoopLz4    Codec = "lz4 or Hadoop lz4"
)

var unsignedByEnding = map[string]Codec{
	".br": Brotli, ".deflate": Zlib, ".zz": Zlib, ".zlib": Zlib, ".snappy": HadoopSnappy, ".lz4": HadoopLz4,
}

// MrcatEndings returns those of the files that only mrcat decompresses.
func MrcatEndings() []string {
	return append(slices.Collect(maps.Keys(unsignedByEnding)), Xz.Extension(), Bzip2.Extension())
}

// Promised returns the codec of a file whose first bytes are no signature, as far as its name tells. If the codec
// has one, the file is damaged. Text stays text under any name, since a browser may unpack what it downloads.
// isWhole says that the head is all of the file, and isUTF8 that its text would be.
func Promised(name string, head []byte, isWhole, isUTF8 bool) Codec {
	promised := cmp.Or(unsignedByEnding[path.Ext(name)], OfName(name))
	const shortestSignature = 4
	isCutShort := isWhole && len(head) < shortestSignature && !bytes.HasSuffix(head, []byte("\n"))
	if promised == Plain || !isCutShort && isText(head, isUTF8) {
		return Plain
	}
	return promised
}

// MayNeedMrcat reports whether that tool may have to make text of a file that starts with head.
func MayNeedMrcat(name string, head []byte) bool {
	return cmp.Or(Sniff(head), Promised(name, head, len(head) < HeadSize, true)).Delegated() || StartsSkippable(head) || IsZip(head)
}

func isText(head []byte, isUTF8 bool) bool {
	if bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")) { // UTF-16
		return true
	}
	for head = head[:min(len(head), HeadSize)]; utf8.FullRune(head); {
		r, size := utf8.DecodeRune(head)
		isControl := r < ' ' && !bytes.ContainsRune([]byte("\t\n\r\f\x1b"), r)
		if isControl || isUTF8 && r == utf8.RuneError && size == 1 {
			return false
		}
		head = head[size:]
	}
	return true
}
