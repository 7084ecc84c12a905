package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"mrtools/internal/vector"
)

// windowSize is how many entries are decoded at a time: few enough for all columns' to stay in the cache.
const windowSize = 2048

var (
	errEncrypted = errors.New("encrypted Parquet data cannot be read")
	errElsewhere = errors.New("the data is in another file")
	errFewRows   = damaged("a column has fewer rows than its row group")
	errLongValue = errors.New("a value is longer than the limit of 256 MiB")
)

// A window is some consecutive entries of one page, or rows of a nested column.
type window struct {
	pool     *pool
	codes    []uint32
	hasNulls bool
}

// chunk reads a leaf's entries in one row group after another. An entry is a value or a null.
type chunk struct {
	values values
	pages  pages

	left, leftInPage int64
	repRuns, defRuns hybrid

	window
	dictionary, plain pool
	nested            bool     // the window's levels are needed
	reps, defs        []uint32 // of the window
	indexes, spread   []uint32 // back its codes
}

func (c *chunk) open(f *File, group *rowGroup, stride int64) error {
	stored := group.chunkOf(c.values.leaf)
	if err := c.pages.open(f, stored, stride); err != nil {
		return err
	}
	c.left, c.leftInPage, c.codes = stored.MetaData.NumValues, 0, nil
	if stored.MetaData.Type != c.values.physical || c.left < group.rows || c.values.rep == 0 && c.left != group.rows {
		return damaged("a column does not fit its row group")
	}
	if c.values.physical == format.Boolean {
		return c.loadDictionary(append(padded(nil, 2)[:0], 0, 1), 2)
	}
	return c.loadDictionary(noBytes, 0)
}

func (c *chunk) loadDictionary(data []byte, count int) error {
	if count < 0 || count > len(data) {
		return errShortRuns
	}
	c.values.encoding, c.values.data = format.Plain, data
	if err := c.values.read(&c.dictionary, count); err != nil {
		return err
	}
	c.dictionary.addNull()
	c.dictionary.dictionary = dictionaries.Add(1)
	return nil
}

// fill decodes the next window, of at least one entry and at most wanted.
func (c *chunk) fill(wanted int64) error {
	if c.leftInPage == 0 {
		if _, err := c.nextPage(0); err != nil {
			return err
		}
	}
	count, present, err := c.readLevels(wanted)
	if err != nil {
		return err
	}
	c.hasNulls = present < count
	if c.values.isIndexed() {
		c.pool, c.codes = &c.dictionary, vector.Resize(&c.indexes, present+1)[:present]
		if err = c.values.indexes.read(c.codes); err == nil && !allBelow(c.codes, uint32(c.pool.count)) {
			err = damaged("an index lies outside its dictionary")
		}
	} else {
		c.pool, c.codes = &c.plain, countTo(present + 1)[:present]
		if err = c.values.read(c.pool, present); err == nil && c.hasNulls {
			c.pool.addNull()
		}
	}
	if err == nil && c.hasNulls {
		c.codes = spread(vector.Resize(&c.spread, count), c.codes[:present+1], c.defs, c.values.def, uint32(c.pool.count))
	}
	return err
}

// readLevels moves on by as many entries as can be decoded together, and tells how many of them are values.
func (c *chunk) readLevels(wanted int64) (count, present int, err error) {
	count = int(min(wanted, c.leftInPage, int64(c.values.atOnce())))
	c.left, c.leftInPage = c.left-int64(count), c.leftInPage-int64(count)
	defined := c.values.def
	if !c.nested && (defined == 0 || c.defRuns.skipEqual(defined, count)) {
		return count, count, nil
	}
	c.reps, c.defs = vector.Resize(&c.reps, count), vector.Resize(&c.defs, count)
	if c.values.rep > 0 {
		err = c.repRuns.read(c.reps)
	} else if c.nested {
		clear(c.reps)
	}
	if defined == 0 {
		clear(c.defs)
	} else if err == nil {
		err = c.defRuns.read(c.defs)
	}
	if err == nil && !allBelow(c.defs, defined+1) {
		err = damaged("a level is too high")
	}
	return count, countDefined(c.defs, defined), err
}

// skip passes over entries that follow the window. Pages that hold nothing else are not decompressed.
func (c *chunk) skip(count int64) (err error) {
	c.codes = nil
	if count >= c.leftInPage && count > 0 {
		count, c.left, c.leftInPage = count-c.leftInPage, c.left-c.leftInPage, 0
		count, err = c.nextPage(count)
	}
	for count > 0 && err == nil {
		var skipped, present int
		if skipped, present, err = c.readLevels(count); err == nil {
			err = c.values.skip(&c.plain, present)
		}
		count -= int64(skipped)
	}
	return err
}

// nextPage loads the page that holds the entry after the next skipped ones, and returns how many of those it holds.
func (c *chunk) nextPage(skipped int64) (int64, error) {
	for header := &c.pages.header; c.left > 0; {
		if err := c.pages.next(); err != nil {
			return 0, err
		}
		count := int64(0)
		switch header.Type {
		case format.DictionaryPage:
			if err := c.loadDictionaryPage(int(header.DictionaryPageHeader.V.NumValues)); err != nil {
				return 0, err
			}
			continue
		case format.DataPage:
			count = int64(header.DataPageHeader.V.NumValues)
		case format.DataPageV2:
			count = int64(header.DataPageHeaderV2.V.NumValues)
		}
		switch {
		case count < 0 || count > c.left:
			return 0, damaged("a page has more values than its column")
		case count > skipped && c.pages.hasLongValue(count):
			return 0, errLongValue
		case count > skipped && header.Type == format.DataPage:
			c.leftInPage = count
			return skipped, c.loadPage(&header.DataPageHeader.V)
		case count > skipped:
			c.leftInPage = count
			return skipped, c.loadPageV2(&header.DataPageHeaderV2.V)
		}
		c.pages.skip()
		c.left, skipped = c.left-count, skipped-count
	}
	return 0, errFewRows
}

func (c *chunk) loadDictionaryPage(count int) error {
	if c.pages.hasLongValue(int64(count)) {
		return errLongValue
	}
	data, err := c.pages.lastingBody()
	if err != nil {
		return err
	}
	return c.loadDictionary(data, count)
}

func (c *chunk) loadPage(header *format.DataPageHeader) error {
	_, data, err := c.pages.body(0, true)
	if err == nil {
		data, err = cutLevels(&c.repRuns, data, c.values.rep, header.RepetitionLevelEncoding)
	}
	if err == nil {
		data, err = cutLevels(&c.defRuns, data, c.values.def, header.DefinitionLevelEncoding)
	}
	if err != nil {
		return err
	}
	return c.values.load(header.Encoding, data, int(header.NumValues))
}

func cutLevels(runs *hybrid, data []byte, greatest uint32, encoding format.Encoding) (rest []byte, err error) {
	switch {
	case greatest == 0:
		return data, nil
	case encoding != format.RLE:
		return nil, fmt.Errorf("levels in the encoding %v cannot be read", encoding)
	case len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4:
		return nil, errShortRuns
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	runs.reset(data[4:end], levelWidth(greatest))
	return data[end:], nil
}

func levelWidth(greatest uint32) uint { return uint(bits.Len32(greatest)) }

func (c *chunk) loadPageV2(header *format.DataPageHeaderV2) error {
	repSize := int(uint32(header.RepetitionLevelsByteLength))
	defSize := int(uint32(header.DefinitionLevelsByteLength))
	levels, data, err := c.pages.body(repSize+defSize, header.IsCompressed.V || !header.IsCompressed.Valid)
	if err != nil {
		return err
	}
	c.repRuns.reset(levels[:repSize], levelWidth(c.values.rep))
	c.defRuns.reset(levels[repSize:], levelWidth(c.values.def))
	return c.values.load(header.Encoding, data, int(header.NumValues))
}
