package job

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Option is the long name of one of mrrun's options.
type Option string

// The options that matter by being given, or that are passed on to a tool as they were typed.
const (
	optAggregate   Option = "aggregate"
	optBlock       Option = "block"
	optBufferSize  Option = "buffer-size"
	optCombine     Option = "combine"
	optComment     Option = "comment"
	optCompress    Option = "compress"
	optCSV         Option = "csv"
	optDispatch    Option = "dispatch"
	optEach        Option = "each"
	optEncoding    Option = "encoding"
	optSheet       Option = "sheet"
	optFailover    Option = "failover"
	optFile        Option = "file"
	optFill        Option = "fill"
	optFrom        Option = "from"
	optHeader      Option = "header"
	optHostTimeout Option = "host-timeout"
	optHosts       Option = "hosts"
	optHot         Option = "hot"
	optJobLog      Option = "joblog"
	optKey         Option = "key"
	optLeave       Option = "leave"
	optLogFormat   Option = "log-format"
	optMap         Option = "map"
	optMapHeader   Option = "map-header"
	optNoRace      Option = "no-race"
	optNoSplit     Option = "no-split"
	optNull        Option = "null"
	optOnly        Option = "only"
	optOrdered     Option = "ordered"
	optOutput      Option = "output"
	optPad         Option = "pad"
	optParallel    Option = "parallel"
	optParts       Option = "parts"
	optRaw         Option = "raw"
	optReduce      Option = "reduce"
	optResume      Option = "resume"
	optRetries     Option = "retries"
	optRetryDelay  Option = "retry-delay"
	optSeparator   Option = "field-separator"
	optSession     Option = "session"
	optSet         Option = "set"
	optSkip        Option = "skip"
	optSkipBad     Option = "skip-bad"
	optSlurm       Option = "slurm"
	optSort        Option = "sort"
	optSpark       Option = "spark"
	optSSH         Option = "ssh"
	optTag         Option = "tag"
	optTempDir     Option = "temporary-directory"
	optTimeout     Option = "timeout"
	optTypes       Option = "types"
	optTo          Option = "to"
	optTop         Option = "top"
	optTrace       Option = "trace"
	optZone        Option = "tz"
	optNames       Option = "names"
	optUnion       Option = "union"
	optUnited      Option = "united"
	optSince       Option = "since"
	optUntil       Option = "until"
	optTime        Option = "time"
	optTimeFormat  Option = "time-format"
	optWhitespace  Option = "whitespace"
	optWindow      Option = "window"
	optWith        Option = "with"
	optWithKey     Option = "with-key"
)

// Groups of options, by what they concern.
var (
	converting = []Option{optFrom, optCSV, optLogFormat, optComment, optPad, optEncoding, optSheet, optNames, optUnion, optUnited} // what makes records differ from the stored lines
	ranking    = []Option{optTop, optFill}                                                                                         // what needs all keys in one place
)

// Given is an option as it was typed.
type Given struct {
	Name Option
	Arg  string // the option and its value, as one argument

	Groups bool // it is mrreduce's, and says which records count and how they are grouped
}

// args returns the options that have one of some names, as they were given.
func (o *Options) args(names ...Option) (args []string) {
	for _, given := range o.Given {
		if slices.Contains(names, given.Name) {
			args = append(args, given.Arg)
		}
	}
	return args
}

func (o *Options) has(names ...Option) bool { return o.args(names...) != nil }

// grouping returns the names of the given options that every mrreduce of the job gets.
func (o *Options) grouping() (names []Option) {
	for _, given := range o.Given {
		if given.Groups && !o.isOnlyForInput(given.Name) {
			names = append(names, given.Name)
		}
	}
	return names
}

// isOnlyForInput reports whether an option is used up by mrrun's own test of --since and --until.
func (o *Options) isOnlyForInput(name Option) bool {
	switch name {
	case optSince, optUntil:
		return o.filtersInput()
	case optTime, optTimeFormat:
		return o.filtersInput() && !o.has(optWindow, optSession)
	case optZone:
		return o.filtersInput() && !slices.ContainsFunc(o.Given, func(g Given) bool { return g.Groups && g.Name != optZone && !o.isOnlyForInput(g.Name) })
	}
	return false
}

// rule relates each of some options to some others.
type rule struct{ options, others []Option }

// Each of the options needs one of the others.
var needs = []rule{
	{ranking, []Option{optAggregate}},
	{[]Option{optZone}, []Option{optAggregate, optSort, optSince, optUntil}},
	{[]Option{optParts, optSort, optCombine, optOrdered}, []Option{optReduce, optAggregate, optKey}},
	{[]Option{optWith}, []Option{optReduce}},
	{[]Option{optWithKey, optHot}, []Option{optWith}},
	{[]Option{optLeave, optResume, optCompress}, []Option{optOutput}},
	{[]Option{optSSH}, []Option{optHosts}},
	{[]Option{optTag, optFailover}, []Option{optEach}},
	{[]Option{optMapHeader}, []Option{optMap, optEach}},
}

// Each of these excludes all of the options beside it.
var excludes = []struct {
	option Option
	others []Option
}{
	{optAggregate, []Option{optReduce, optSort, optCombine, optWith}},
	{optBlock, []Option{optNoSplit}},
	{optLeave, ranking},
	{optOrdered, []Option{optHot, optWindow, optSession, optTop}},
	{optEach, []Option{optMap, optKey, optAggregate, optParts, optSort, optCombine, optWith, optBlock, optNoSplit, optLeave, optSkipBad, optOrdered, optOnly, optSince, optUntil}},
	{optSpark, []Option{optHosts, optSlurm, optEach, optLeave, optDispatch, optResume, optRetryDelay, optHostTimeout, optJobLog, optOnly, optParallel}},
}

func (o *Options) checkCombination() error {
	for _, rule := range excludes {
		for _, other := range rule.others {
			if o.has(rule.option) && o.has(other) {
				return fmt.Errorf("--%s cannot be used with --%s", other, rule.option)
			}
		}
	}
	onlyGrouping := slices.DeleteFunc(o.grouping(), func(name Option) bool { return name == optZone })
	for _, rule := range append([]rule{{onlyGrouping, []Option{optAggregate}}}, needs...) {
		for _, option := range rule.options {
			if o.has(option) && !o.has(rule.others...) {
				return fmt.Errorf("--%s needs %s", option, either(rule.others))
			}
		}
	}
	if !o.has(optMap, optReduce, optAggregate, optKey, optEach) {
		return errors.New("give at least one of -m, -r, -a, -k and --each")
	}
	return nil
}

func either(options []Option) string {
	var spelled []string
	for _, option := range options {
		spelled = append(spelled, "--"+string(option))
	}
	return strings.Join(spelled, " or ")
}
