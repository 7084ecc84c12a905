package period

import (
	"path"
	"slices"
	"strings"

	"mrtools/internal/expr"
	"mrtools/internal/record"
	"mrtools/internal/source"
)

// Prune returns the inputs without those whose NAME=VALUE directories fail a filter of the query. If that is all of
// them the first stays, which names the columns.
func Prune(inputs []source.Input, q Query) []source.Input {
	isPartitioned := slices.ContainsFunc(inputs, func(in source.Input) bool { return in.Partition != nil })
	changesNames := q.Input.Renames != nil || q.Input.Union
	if !isPartitioned || q.Rewrites || changesNames {
		return inputs
	}
	screen := expr.NewScreen(q.Expressions, q.Input.Nulls)
	if screen == nil {
		return inputs
	}
	var lastDir string
	var ruledOut bool
	kept := slices.DeleteFunc(slices.Clone(inputs), func(in source.Input) bool {
		if dir := path.Dir(in.Path); dir != lastDir || in.Partition == nil {
			lastDir, ruledOut = dir, screen.RulesOut(fieldsOf(in.Partition))
		}
		return ruledOut
	})
	if len(kept) == 0 {
		kept = inputs[:1]
	}
	return source.Requeued(kept)
}

func fieldsOf(partition source.Partition) map[string][]byte {
	fields := map[string][]byte{}
	for _, c := range partition {
		if name := string(c.Name); strings.Trim(name, "0123456789-") != "" { // a number may mean a position
			fields[name] = record.AppendValue(nil, []byte(c.Value))
		}
	}
	return fields
}
