package mrwindow

import (
	"mrtools/internal/decimal"
	"mrtools/internal/expr"
	"mrtools/internal/memory"
)

// ranking is a way to number the records of a key.
type ranking uint8

const (
	rowNumber  ranking = iota
	sparseRank         // ties share the number of the first of them
	denseRank          // ties count as one
)

type ranker struct {
	stateless
	ranking
	result    int
	row, rank int64
}

func bindRank(how ranking) func(*binder, *expr.Call, string) (expr.Result, error) {
	return func(b *binder, call *expr.Call, _ string) (expr.Result, error) {
		if how != rowNumber && b.Order == "" {
			return expr.Result{}, call.Mistake(expr.WholeCall, "say what to rank by, as in --order price:nr", call.Name+" needs --order")
		}
		column, result := call.NumberResult()
		b.rankings[column] = how
		b.add(call, func(memory.Resources) function { return &ranker{ranking: how, result: column} })
		return result, nil
	}
}

func (r *ranker) compute(c *chunk) error {
	out, _ := c.numberResult(r.result)
	for _, row := range c.rows {
		r.row++
		switch m := c.marks[row]; {
		case m == nextKey:
			r.row, r.rank = 1, 1
		case r.ranking == rowNumber, r.ranking == sparseRank && m == nextOrder:
			r.rank = r.row
		case m == nextOrder:
			r.rank++
		}
		out[row] = decimal.New(r.rank, 0)
	}
	return nil
}
