package mrwindow

import (
	"mrtools/internal/expr"
	"mrtools/internal/memory"
)

// filler gives the latest value that is not empty.
type filler struct {
	stateless
	arg, result int
	latest      string
}

func bindFill(b *binder, call *expr.Call, _ string) (result expr.Result, err error) {
	f := &filler{arg: call.PresentTexts(0)}
	f.result, result = call.ResultLike(0)
	b.add(call, func(memory.Resources) function { return f })
	return result, nil
}

func (f *filler) compute(c *chunk) error {
	values := &c.columns[f.arg].Texts
	out := c.textResult(f.result, values.Data)
	latest := appendText(out, f.latest)
	for _, row := range c.rows {
		if own := values.Spans[row]; own.To > own.From || c.marks[row] == nextKey {
			latest = own
		} else {
			c.noteLongest(latest)
		}
		out.Spans[row] = latest
	}
	f.latest = string(out.Data[latest.From:latest.To])
	return nil
}
