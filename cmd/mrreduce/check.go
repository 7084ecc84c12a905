package main

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"mrtools/internal/aggregate"
	"mrtools/internal/cli"
	"mrtools/mrreduce"
)

// check refuses options that contradict each other, or that would have no effect.
func (o *options) check() error {
	c := &o.config
	windowed := c.Window.Size > 0
	live := c.Every > 0 || c.State != ""
	top := c.Top != mrreduce.NoLimit
	timed := windowed || c.Session > 0
	followed := c.Aggregates // by another column
	if (!windowed || !live) && c.Pivot == "" && !mrreduce.IsRange(followed[len(followed)-1].Field) {
		followed = followed[:len(followed)-1]
	}
	innerList := slices.ContainsFunc(followed, aggregate.Spec.IsList)
	listHoldsSeparator := strings.IndexByte(*cmp.Or(o.listSeparator, new(",")), c.Input.Format.Separator) >= 0
	holdsWholeKeys := c.Merge && c.Call != nil // as a reducer of mrrun does
	return firstBroken([]rule{
		{c.Command != "" && (o.aggregates != "" || top || c.Partial || c.Merge || live), "-c cannot be used with -a, --top, --partial, --merge, --every or --state"},
		{c.Describe && (c.Keys+c.Pivot+o.aggregates+c.Command != "" || top || timed || live || c.Sorted || c.Partial || c.Merge), "--describe is a report of its own: it takes no keys, aggregates, windows, --top, --sorted, partials or ticks"},
		{c.Pivot != "" && (c.Command != "" || top || c.Sorted || c.Session > 0 || live), "--pivot cannot be used with -c, --top, --sorted, --session, --every or --state"},
		{c.Pivot != "" && innerList && listHoldsSeparator && !c.Partial, "under --pivot, a list that is joined by the field separator would shift the columns: give another --list-sep"},
		{c.Partial && top && !holdsWholeKeys, "a partial result must keep every key: give --top to --merge"},
		{c.Partial && c.Fill, "a partial result has only the windows with records: give --fill to --merge"},
		{c.Session > 0 && (windowed || live), "--session cannot be used with --window, --every or --state"},
		{c.Session%time.Millisecond != 0, "--session must be whole milliseconds"},
		{c.Fill && live, "--fill cannot be used with --every or --state"},
		{windowed && c.Time == "" && !c.Merge, "--window needs --time"},
		{c.Session > 0 && c.Time == "" && !c.Merge, "--session needs --time"},
		{!windowed && (c.Window.Slide > 0 || c.Fill), "--slide and --fill need --window"},
		{!timed && (c.Time != "" || c.TimeFormat != ""), "--time and --time-format need --window, --session, --since or --until"},
		{c.Input.Format.Separator == ',' && o.listSeparator == nil && innerList && !c.Partial, "under -t, a list joined by commas would shift the columns after it: give --list-sep"},
	})
}

// rule is a way in which options can contradict each other.
type rule struct {
	broken  bool
	message string
}

func firstBroken(rules []rule) error {
	for _, r := range rules {
		if r.broken {
			return cli.Usagef("%s", r.message)
		}
	}
	return nil
}
