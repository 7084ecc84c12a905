package mrreduce

import (
	"errors"
	"fmt"

	"mrtools/internal/aggregate"
	"mrtools/internal/collect"
	"mrtools/internal/hint"
	"mrtools/internal/record"
)

// timeRange is the earliest and the latest time in a block, and their rows.
type timeRange struct {
	filled bool
	times  [2]int64
	rows   [2]uint32
}

func (r *timeRange) include(b *aggregate.Batch) {
	for i, t := range b.Times {
		if !r.filled || t < r.times[0] {
			r.times[0], r.rows[0] = t, b.Rows[i]
		}
		if !r.filled || t > r.times[1] {
			r.times[1], r.rows[1] = t, b.Rows[i]
		}
		r.filled = true
	}
}

// timeExtent is the earliest and the latest time of the input, and where they are.
type timeExtent struct {
	filled bool
	times  [2]int64
	places [2]string
}

func (e *timeExtent) include(block *record.Block, r *timeRange) {
	if !r.filled {
		return
	}
	for end, isBeyond := range [...]bool{r.times[0] < e.times[0], r.times[1] > e.times[1]} {
		if isBeyond || !e.filled {
			name, line := block.Place(int(r.rows[end]))
			e.times[end], e.places[end] = r.times[end], fmt.Sprintf("%s:%d", name, line)
		}
	}
	e.filled = true
}

// explain names the records that have made --fill too large.
func (e *timeExtent) explain(err error) error {
	if !errors.Is(err, collect.ErrFillLimit) || !e.filled {
		return err
	}
	return hint.Errorf(hint.Of(err), "%w; the earliest time is at %s, and the latest at %s", err, e.places[0], e.places[1])
}
