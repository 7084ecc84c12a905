package job

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"mrtools/internal/codec"
	"mrtools/internal/delegate"
	"mrtools/internal/expr/spec"
	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// Options is the command line. It is best read beside mrrun(1).
type Options struct {
	Given   []Given // every option as it was typed, so that it can be passed on to a tool
	Version string  // of this release

	Map, Combine, Reduce, Each string
	Aggregates, Key, WithKey   string
	Sort                       []string
	Period                     spec.Period
	Zone                       string // as any host understands it
	Parts                      int
	Input                      input.Options // and the format of the output
	MapHeader                  bool

	Inputs, With, Files []string
	HotFile             string
	Block               int64
	Output, Leave       string
	Codec               codec.Codec

	Where struct {
		Launcher, Value, SSH string
		IsBrief              bool
	}
	Spark             string
	Slots, LocalSlots int // the defaults for other hosts (0 for their CPUs), and for this one
	Budget            int64
	TempDir           string

	Retries                          int
	Timeout, RetryDelay, HostTimeout time.Duration
	Dispatch, JobLog, Trace, Only    string
	Tag, KeepGoing, Failover         bool
	Resume, DryRun, Progress         bool
}

// EveryHost starts an input that names files on each of the job's hosts.
const EveryHost = "*:"

// asksFleet reports whether the job is a question to the logs of many hosts.
func (o *Options) asksFleet() bool {
	return o.KeepGoing && o.Each == "" || slices.ContainsFunc(o.Inputs, func(name string) bool { return strings.HasPrefix(name, EveryHost) })
}

// Local reports whether the job is bound to this machine.
func (o *Options) Local() bool { return o.Where.Launcher == "" && o.Spark == "" }

// Records is how the input is read for commands, which get plain fields whatever the output's format.
func (o *Options) Records() input.Options {
	options := o.Input
	options.To = ""
	return options
}

// Unite finds the columns of --union once, so that all tasks have the same.
func (o *Options) Unite() (err error) {
	reading := o.Input
	reading.Needs, reading.Skips = input.ChosenFields, new(record.Skips) // the tasks report bad records
	if o.Input.United, err = input.UnitedNames(o.Inputs, reading); o.Input.United != nil {
		o.Given = append(o.Given, Given{Name: optUnited, Arg: "--" + string(optUnited) + "=" + schema.JoinList(o.Input.United)})
	}
	return err
}

// Check refuses options that contradict each other, or that would have no effect.
func (o *Options) Check() error {
	if err := o.checkCombination(); err != nil {
		return err
	}
	key, unresolved := (&record.Origin{}).ParseList(cmp.Or(o.Key, "1"))
	switch {
	case delegate.IsURL(o.Output) && o.has(optLeave, optResume):
		return errors.New("--leave and --resume keep parts on disks: they cannot be used with an output in s3://")
	case o.KeepGoing && o.Each == "" && o.has(optOutput, optOnly):
		return errors.New("without --each, --keep-going prints the answer of some hosts: it cannot be used with -o or --only")
	case o.filtersInput() && o.Period.Field == "" && o.Input.From == "" && !o.Input.Header:
		return hint.Errorf("give mrrun the log's --from, or --time FIELD; or give them to a tool in -m", "--since and --until need to know the time of the input's records")
	case o.HostTimeout < time.Second:
		return errors.New("--host-timeout must be at least 1s")
	case unresolved != nil && !o.Input.Header && !o.MapHeader && !o.has(optFrom, optLogFormat, optNames, optSet):
		return unresolved
	case o.has(optAggregate) && !o.has(optKey, optMap) && o.Input.Reads().Keyed:
		return hint.Errorf("name one with -k; for a single row, give --set all=1 -k all", "-a groups by field 1 unless it has a key, and --from %s numbers no fields", o.Input.From)
	case key.IsOpen() && (o.Input.Format.Blanks && o.Aggregates == "" || o.HotFile != ""):
		return errors.New("with -w or --hot, -k must name its last field")
	}
	return nil
}
