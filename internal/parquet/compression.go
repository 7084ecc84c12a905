package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"mrtools/internal/codec"
	"mrtools/internal/delegate"
)

var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true)) // the options are valid
	return decoder
})

// decompress fills dst, which has the size that the page's header states. Padding must follow both.
func decompress(c format.CompressionCodec, dst, src []byte) (err error) {
	size := 0
	switch c {
	case format.Snappy:
		if size, err = s2.DecodedLen(src); err == nil && size == len(dst) {
			if _, start := binary.Uvarint(src); !unsnapQuickly(dst, src[start:]) {
				_, err = s2.Decode(dst, src)
			}
		}
	case format.Zstd:
		var content []byte
		content, err = zstdDecoder().DecodeAll(src, dst[:0])
		size = len(content)
	case format.Gzip:
		var content io.ReadCloser
		if content, err = codec.Gzip.Decompress(bytes.NewReader(src)); err == nil {
			size, err = readWhole(dst, content)
			_ = content.Close()
		}
	case format.Brotli:
		var content io.ReadCloser
		if content, err = delegate.Decompress(bytes.NewReader(src), string(codec.Brotli)); err == nil { // its library would slow every start
			size, err = readWhole(dst, content)
			_ = content.Close()
		}
	case format.Lz4, format.Lz4Raw:
		if c == format.Lz4 && hadoopLz4(dst, src) {
			return nil
		}
		size, err = lz4.UncompressBlock(src, dst)
	default:
		return fmt.Errorf("the compression %v cannot be read", c)
	}
	if err != nil {
		return damaged("%v: %v", c, err)
	} else if size != len(dst) {
		return damaged("a page is not of its stated size")
	}
	return nil
}

// readWhole reads on to the end, where the checksum is.
func readWhole(dst []byte, content io.Reader) (int, error) {
	size, err := io.ReadFull(content, dst)
	if err != nil {
		return size, err
	}
	more, err := io.Copy(io.Discard, io.LimitReader(content, 1))
	return size + int(more), err
}

// hadoopLz4 tries the framing that Hadoop's writers mean by LZ4. Others mean one bare block.
func hadoopLz4(dst, src []byte) bool {
	for len(src) >= 8 {
		plain, packed := int(binary.BigEndian.Uint32(src)), int(binary.BigEndian.Uint32(src[4:]))
		if src = src[8:]; plain > len(dst) || packed > len(src) {
			return false
		}
		if size, err := lz4.UncompressBlock(src[:packed], dst[:plain]); err != nil || size != plain {
			return false
		}
		dst, src = dst[plain:], src[packed:]
	}
	return len(dst) == 0 && len(src) == 0
}
