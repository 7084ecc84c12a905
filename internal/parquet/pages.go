package parquet

import (
	"hash/crc32"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// padding is the room behind all buffers, so that values can be moved by whole words.
const padding = memory.Padding

var noBytes = padded(nil, 0)

// padded returns buffer with the given length, keeping its content.
func padded(buffer []byte, size int) []byte {
	if cap(buffer) < size+padding {
		buffer = append(make([]byte, 0, size+size/8+padding), buffer...)
	}
	return buffer[:size]
}

// pages reads the pages of a column chunk. What it returns lasts until its next call.
type pages struct {
	file        *File
	codec       format.CompressionCodec
	offset, end int64 // of what is not yet in ahead
	stride      int64 // the least to read at once
	ahead       []byte
	buffer      []byte // backs ahead
	plain       []byte // the decompressed page
	lasting     []byte // the dictionary's page
	header      format.PageHeader
}

func (p *pages) open(f *File, chunk *chunkInfo, stride int64) error {
	meta := &chunk.MetaData
	start := meta.DataPageOffset
	if meta.DictionaryPageOffset > 0 && meta.DictionaryPageOffset < start {
		start = meta.DictionaryPageOffset
	}
	switch {
	case chunk.err != nil:
		return chunk.err
	case chunk.CryptoMetadata.Value != nil:
		return errEncrypted
	case chunk.FilePath != "":
		return errElsewhere
	case start < 0 || meta.TotalCompressedSize < 0 || meta.TotalCompressedSize > f.size-start:
		return damaged("a column lies outside the file")
	}
	p.file, p.codec, p.stride, p.ahead = f, meta.Codec, stride, nil
	p.offset, p.end = start, start+meta.TotalCompressedSize
	return nil
}

// fetch has at least size bytes ahead, or all that is left.
func (p *pages) fetch(size int) (err error) {
	if len(p.ahead) >= size || p.offset == p.end {
		return nil
	}
	more := min(max(int64(size-len(p.ahead)), p.stride), p.end-p.offset)
	p.buffer, err = p.file.read(append(p.buffer[:0], p.ahead...), p.offset, more)
	p.ahead, p.offset = p.buffer, p.offset+more
	return err
}

// next reads a page's header. Its body must then be read or skipped.
func (p *pages) next() error {
	const usual, longest = 1 << 10, 64 << 20 // a header may hold two values, as statistics
	for size := usual; ; size *= 16 {
		if err := p.fetch(size); err != nil {
			return err
		}
		p.header = format.PageHeader{}
		reader := new(thrift.CompactProtocol).NewReaderFromBytes(p.ahead)
		err := thrift.NewDecoder(reader).Decode(&p.header)
		if err == nil {
			p.ahead = p.ahead[reader.BytesRead():]
			break
		} else if p.offset == p.end || size >= longest {
			return damaged("a page's header: %v", err)
		}
	}
	if size := int64(p.header.CompressedPageSize); size < 0 || size > int64(len(p.ahead))+p.end-p.offset || p.header.UncompressedPageSize < 0 {
		return damaged("a page is longer than its column")
	}
	return nil
}

func (p *pages) skip() {
	size := int(p.header.CompressedPageSize)
	p.offset += int64(max(0, size-len(p.ahead)))
	p.ahead = p.ahead[min(size, len(p.ahead)):]
}

// hasLongValue reports whether a page of so many values is too large for each to fit a line. So a small file is
// refused before it has taken gigabytes.
func (p *pages) hasLongValue(count int64) bool {
	return int64(p.header.UncompressedPageSize)/max(count, 1) > record.MaxLine
}

// lastingBody returns the content of a dictionary's page, which lasts until the next such.
func (p *pages) lastingBody() ([]byte, error) {
	_, data, err := p.body(0, true)
	if _, isDecompressed := memory.Within(p.plain, data); isDecompressed && len(data) > 0 {
		p.lasting, p.plain = data, p.lasting
	} else {
		p.lasting = padded(append(p.lasting[:0], data...), len(data))
	}
	return p.lasting, err
}

// body returns the page's content. Its first bytes, the levels of a page of version 2, are never compressed.
func (p *pages) body(levelsSize int, compressed bool) (levels, rest []byte, err error) {
	size := int(p.header.CompressedPageSize)
	if err := p.fetch(size); err != nil {
		return nil, nil, err
	}
	stored := p.ahead[:size]
	p.skip()
	switch {
	case p.header.CRC != 0 && crc32.ChecksumIEEE(stored) != uint32(p.header.CRC):
		return nil, nil, damaged("a page's checksum is wrong")
	case levelsSize > min(size, int(p.header.UncompressedPageSize)):
		return nil, nil, damaged("a page's levels are longer than the page")
	}
	levels, rest = stored[:levelsSize], stored[levelsSize:]
	if !compressed || p.codec == format.Uncompressed || len(rest) == 0 {
		return levels, rest, nil
	}
	p.plain = padded(p.plain[:0], int(p.header.UncompressedPageSize)-levelsSize)
	return levels, p.plain, decompress(p.codec, p.plain, rest)
}
