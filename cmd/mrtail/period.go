package main

import (
	"slices"
	_ "time/tzdata" // a host may have no zone files

	"mrtools/internal/cli"
	"mrtools/internal/expr"
	"mrtools/internal/expr/spec"
	"mrtools/internal/format"
	"mrtools/internal/period"
	"mrtools/internal/window"
)

// periodOptions are --since and --until, and those that say where a line has its time.
func (o *options) periodOptions() []cli.Option {
	p := &o.times.Period
	return slices.Concat(
		cli.Briefly(cli.Since(p), cli.Until(p), cli.Name(&o.times.Zone, "--tz ZONE", "the zone of times that name none")),
		cli.PeriodField(p), o.Options("--from --log-format"))
}

// setPeriod gives the format to the period alone, since mrtail passes lines on as they are.
func (o *options) setPeriod() (err error) {
	reading := o.Read.Input
	switch hasPeriod := !o.times.Period.IsZero(); {
	case !hasPeriod && (o.times.Period != spec.Period{} || o.times.Zone != "" || reading.From != ""):
		return cli.Usagef("--time, --time-format, --tz, --from and --log-format only find the time for --since and --until")
	case !hasPeriod:
		return nil
	case o.start != nil:
		return cli.Usagef("-n cannot be used with --since or --until")
	case o.times.Period.Until != "" && (o.Follow || o.State != ""):
		return cli.Usagef("--until cannot be used with -f or --state, which would drop every later line")
	case reading.Reads().Binary:
		return cli.Usagef("mrtail reads lines, and %s has none", reading.From)
	}
	if err := expr.Check(o.times); err != nil {
		return err
	}
	if o.times.Zone, err = window.PortableZone(o.times.Zone); err != nil {
		return err
	}
	o.Read.Input.Options = format.Options{}
	o.Read.Period = &period.Filter{Query: period.Query{Input: reading, Expressions: o.times}}
	return nil
}
