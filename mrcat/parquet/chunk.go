package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"
)

// batchSize is how many values are decoded at a time: few enough for all columns' to stay in the cache.
const batchSize = 1024

var (
	errEncrypted = errors.New("encrypted Parquet data cannot be read")
	errElsewhere = errors.New("the data is in another file")
	errFewRows   = damaged("a column has fewer rows than its row group")
)

// chunk reads a leaf's entries in one row group after another. An entry is a value or a null.
type chunk struct {
	values values
	pages  pages

	left, leftInPage int64
	repRuns, defRuns hybrid

	// The batch. Its levels are kept only for a nested column.
	cells
	nested     bool
	reps, defs []int32
	buffer     []span
}

func (c *chunk) open(f *File, group *format.RowGroup, stride int64) error {
	stored := &group.Columns[c.values.index]
	if err := c.pages.open(f, stored, stride); err != nil {
		return err
	}
	c.left, c.leftInPage, c.spans, c.values.dictionary.spans = stored.MetaData.NumValues, 0, nil, c.values.dictionary.spans[:0]
	if stored.MetaData.Type != c.values.physical || c.left < group.NumRows || c.values.rep == 0 && c.left != group.NumRows {
		return damaged("a column does not fit its row group")
	}
	return nil
}

// fill makes the next batch, which has at least one entry.
func (c *chunk) fill() error {
	if c.leftInPage == 0 {
		if _, err := c.nextPage(0); err != nil {
			return err
		}
	}
	return c.decode(int(min(c.leftInPage, batchSize)))
}

func (c *chunk) decode(count int) (err error) {
	c.left, c.leftInPage = c.left-int64(count), c.leftInPage-int64(count)
	c.buffer = resized(c.buffer, count)
	c.spans = c.buffer
	present, err := c.readLevels(count)
	if err != nil {
		return err
	}
	if c.text, err = c.values.next(c.spans[:present]); err != nil {
		return err
	}
	c.text = padded(c.text, len(c.text))
	// From the back, each value moves to its entry. Those before the first null are in place.
	for i, defined := count-1, c.values.def; i >= present; i-- {
		if c.defs[i] == defined {
			present--
			c.spans[i] = c.spans[present]
		} else {
			c.spans[i] = span{}
		}
	}
	return nil
}

// readLevels returns how many of the next entries are values.
func (c *chunk) readLevels(count int) (present int, err error) {
	defined := c.values.def
	if !c.nested && (defined == 0 || c.defRuns.skipEqual(defined, count)) {
		return count, nil
	}
	c.reps, c.defs = resized(c.reps, count), resized(c.defs, count) // zeros, if they are not stored
	if c.values.rep > 0 {
		err = c.repRuns.read(c.reps)
	}
	if defined > 0 && err == nil {
		err = c.defRuns.read(c.defs)
	}
	for _, def := range c.defs {
		if def == defined {
			present++
		} else if def > defined {
			err = damaged("a level is too high")
		}
	}
	return present, err
}

// skip passes over entries. Pages that hold nothing else are not decompressed.
func (c *chunk) skip(count int64) (err error) {
	if count -= c.drop(count); count >= c.leftInPage && count > 0 {
		count, c.left, c.leftInPage = count-c.leftInPage, c.left-c.leftInPage, 0
		if count, err = c.nextPage(count); err != nil {
			return err
		}
	}
	for ; count > 0 && err == nil; count -= c.drop(count) {
		err = c.fill()
	}
	return err
}

// drop removes up to count entries from the batch.
func (c *chunk) drop(count int64) int64 {
	count = min(count, int64(len(c.spans)))
	c.spans = c.spans[count:]
	return count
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
			_, data, err := c.pages.body(0, true)
			if err == nil {
				err = c.values.loadDictionary(data, int(header.DictionaryPageHeader.V.NumValues))
			}
			if err != nil {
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

func cutLevels(runs *hybrid, data []byte, greatest int32, encoding format.Encoding) (rest []byte, err error) {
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

func levelWidth(greatest int32) uint { return uint(bits.Len32(uint32(greatest))) }

func (c *chunk) loadPageV2(header *format.DataPageHeaderV2) error {
	repSize, defSize := int(uint32(header.RepetitionLevelsByteLength)), int(uint32(header.DefinitionLevelsByteLength))
	levels, data, err := c.pages.body(repSize+defSize, header.IsCompressed.V || !header.IsCompressed.Valid)
	if err != nil {
		return err
	}
	c.repRuns.reset(levels[:repSize], levelWidth(c.values.rep))
	c.defRuns.reset(levels[repSize:], levelWidth(c.values.def))
	return c.values.load(header.Encoding, data, int(header.NumValues))
}
