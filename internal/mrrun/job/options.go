package job

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mrtools/internal/codec"
	"mrtools/internal/delegate"
	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/record"
)

// Options is the command line. It is best read beside mrrun(1).
type Options struct {
	Given   []Given // every option as it was typed, so that it can be passed on to a tool
	Version string  // of this release

	Map, Combine, Reduce, Each string
	Aggregates, Key, WithKey   string
	Sort                       []string
	Parts                      int
	Input                      input.Options // and the format of the output
	MapHeader                  bool

	Inputs, With, Files []string
	HotFile             string
	Block               int64
	Output, Leave       string
	Codec               codec.Codec

	Where             struct{ Launcher, Value, SSH string }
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

// Given is an option's long name, and the option as one argument.
type Given struct{ Name, Arg string }

// Local reports whether the job is bound to this machine.
func (o *Options) Local() bool { return o.Where.Launcher == "" && o.Spark == "" }

// Records is how the input is read for commands, which get plain fields whatever the output's format.
func (o *Options) Records() input.Options {
	options := o.Input
	options.To = ""
	return options
}

// args returns the options that have one of some names, as they were given.
func (o *Options) args(names string) (args []string) {
	for _, given := range o.Given {
		if slices.Contains(strings.Fields(names), given.Name) {
			args = append(args, given.Arg)
		}
	}
	return args
}

func (o *Options) has(names string) bool { return o.args(names) != nil }

// Groups of options, by what they concern.
const (
	converting = " from csv log-format comment pad encoding " // what makes records differ from the stored lines
	grouping   = " where set if var tz time time-format window slide session list-sep "
	ranking    = " top fill " // what needs all keys in one place
)

// Each option on the left needs one of those on the right.
var needs = [][2]string{
	{grouping + ranking, "aggregate"},
	{"parts sort combine ordered", "reduce aggregate key"},
	{"with", "reduce"},
	{"with-key hot", "with"},
	{"leave resume compress", "output"},
	{"ssh", "hosts"},
	{"tag keep-going failover", "each"},
	{"map-header", "map each"},
}

// Each option on the left excludes all of those on the right.
var excludes = [][2]string{
	{"aggregate", "reduce sort combine with"},
	{"block", "no-split"},
	{"leave", ranking},
	{"ordered", "hot window session top"},
	{"each", "map key aggregate parts sort combine with block no-split leave skip-bad ordered only"},
	{"spark", "hosts slurm each leave dispatch resume retry-delay host-timeout joblog only parallel"},
}

// Check refuses options that contradict each other, or that would have no effect.
func (o *Options) Check() error {
	for _, rule := range excludes {
		others := strings.Fields(rule[1])
		if i := slices.IndexFunc(others, o.has); i >= 0 && o.has(rule[0]) {
			return fmt.Errorf("--%s cannot be used with --%s", others[i], rule[0])
		}
	}
	for _, rule := range needs {
		for name := range strings.FieldsSeq(rule[0]) {
			if o.has(name) && !o.has(rule[1]) {
				return fmt.Errorf("--%s needs --%s", name, strings.ReplaceAll(rule[1], " ", " or --"))
			}
		}
	}
	key, unresolved := (&record.Origin{}).ParseList(cmp.Or(o.Key, "1"))
	switch {
	case !o.has("map reduce aggregate key each"):
		return errors.New("give at least one of -m, -r, -a, -k and --each")
	case delegate.IsURL(o.Output) && o.has("leave resume"):
		return errors.New("--leave and --resume keep parts on disks: they cannot be used with an output in s3://")
	case o.HostTimeout < time.Second:
		return errors.New("--host-timeout must be at least 1s")
	case unresolved != nil && !o.Input.Header && !o.has("map-header from log-format set"):
		return unresolved
	case o.has("aggregate") && !o.has("key map") && o.Input.Reads().Keyed:
		return hint.Errorf("name one with -k; for a single row, give --set all=1 -k all", "-a groups by field 1 unless it has a key, and --from %s numbers no fields", o.Input.From)
	case key.IsOpen() && (o.Input.Format.Blanks && o.Aggregates == "" || o.HotFile != ""):
		return errors.New("with -w or --hot, -k must name its last field")
	}
	return nil
}
