package main

import (
	"cmp"
	"time"

	"mrtools/internal/batch"
	"mrtools/internal/cli"
	"mrtools/internal/window"
	"mrtools/mrreduce"
)

const defaultGrace = 10 * time.Second

// liveOptions holds what is needed to check the options of --every and --state.
type liveOptions struct {
	grace *time.Duration
}

// table returns the options that --help explains, and those that it only names.
func (o *liveOptions) table(c *mrreduce.Live) (explained, brief []cli.Option) {
	return []cli.Option{
			cli.Parsed(&c.Every, "--every D", "print at each tick, for input that never ends", parsePositive),
			cli.LocalName(&c.State, "--state NAME", "make this run one tick; keep the table in NAME"),
		}, cli.Briefly(
			cli.Parsed(&o.grace, "--grace D", "keep a window open this long past its end", parseOptional),
			cli.Parsed(&c.Idle, "--idle D", "also close windows that ended D ago by the clock", parseOptional),
			cli.Parsed(&c.TTL, "--ttl D", "forget a key after D without a record", parsePositive),
			cli.Parsed(&c.Revise, "--revise D", "keep a closed window for D, and print corrected rows", parsePositive),
			cli.Bool(&c.Convert, "--convert", "carry the state over to other aggregates or expressions"),
			cli.Bool(&c.Flush, "--flush", "close every window of the state"),
		)
}

func parseOptional(text string) (*time.Duration, error) {
	length, err := cli.ParseDuration(text)
	return &length, err
}

// apply checks the options, and completes c.Live. It runs before c.Window gets its defaults.
func (o *liveOptions) apply(c *mrreduce.Config) (err error) {
	if c.Batch, err = batch.Current(); err != nil {
		return err
	}
	windowed, live := c.Window.Size > 0, c.Every > 0 || c.State != ""
	err = firstBroken([]rule{
		{c.Partial && (c.State != "" || c.TTL > 0 || c.Idle != nil || o.grace != nil || c.Revise > 0), "--partial keeps nothing: give --state, --ttl, --idle, --grace and --revise to --merge"},
		{c.Every > 0 && c.State != "", "--every and --state cannot be used together; mrtail -f --every repeats a run with --state"},
		{(o.grace != nil || c.Idle != nil || c.Revise > 0) && (!windowed || !live), "--grace, --idle and --revise need --window, and --every or --state"},
		{c.TTL > 0 && (windowed || !live), "--ttl is for running totals: it needs --every or --state, and no --window"},
		{(c.Flush || c.Convert) && c.State == "", "--flush and --convert need --state"},
		{windowed && c.Batch.UnderTail() && c.State == "" && !c.Partial, "under mrtail, --window needs --state NAME, or each batch would print its own piece of a window"},
	})
	// Times in the wrong zone are hours from the clock, which then holds windows open, or closes them early.
	if windowed && (live || c.Batch.UnderTail()) && c.Window.Zone == nil && !window.MachineKeepsUTC() {
		c.Window.Zone = window.UnknownZone
	}
	c.Grace = *cmp.Or(o.grace, new(defaultGrace))
	if err == nil && c.State != "" {
		c.State, err = c.Batch.Path(c.State)
	}
	return err
}
