// Package spec holds the expression options as they were typed. A tool that only passes them on needs no
// more of package expr than this.
package spec

import (
	"time"

	"mrtools/internal/window"
)

// Step is one --set, --if or --check.
type Step struct {
	IsFilter bool // it is an --if
	IsCheck  bool // it is a --check
	Text     string
}

// Option returns the name of the step's option.
func (s Step) Option() string {
	if s.IsCheck {
		return "--check"
	} else if s.IsFilter {
		return "--if"
	}
	return "--set"
}

// Options are the values of --since, --until, --where, --set, --if, --check, --var and --tz.
type Options struct {
	Period Period
	Where  []string
	Steps  []Step   // in the order given
	Vars   []string // each is NAME=TEXT
	Zone   string   // "" if it was not given

	DefaultZone *time.Location `json:"-"` // stands in for --tz; nil is UTC
}

// IsZero reports whether there is nothing to evaluate.
func (o Options) IsZero() bool { return len(o.Where)+len(o.Steps) == 0 && o.Period.IsZero() }

// Args returns arguments that give another tool the same options, but for the field and the format of the Period.
func (o Options) Args() (args []string) {
	if o.Period.Since != "" {
		args = append(args, "--since="+o.Period.Since)
	}
	if o.Period.Until != "" {
		args = append(args, "--until="+o.Period.Until)
	}
	for _, test := range o.Where {
		args = append(args, "--where", test)
	}
	for _, step := range o.Steps {
		args = append(args, step.Option(), step.Text)
	}
	for _, variable := range o.Vars {
		args = append(args, "--var", variable)
	}
	if o.Zone != "" {
		args = append(args, "--tz", o.Zone)
	}
	return args
}

// Location returns the zone of --tz. A program that calls it should import time/tzdata.
func (o Options) Location() (*time.Location, error) {
	if o.Zone == "" && o.Period.countsFromNow() && !window.MachineKeepsUTC() { // the log's times may be hours from the clock
		return window.UnknownZone, nil
	} else if o.Zone == "" && o.DefaultZone != nil {
		return o.DefaultZone, nil
	}
	return window.LoadZone(o.Zone)
}
