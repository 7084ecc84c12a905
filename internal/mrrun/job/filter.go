package job

import (
	"encoding/json"

	"mrtools/internal/expr/spec"
)

// Filter is the expressions that every record of an input meets before anything else is done with it. It is kept as
// JSON, in which it also comes from a tool. The zero Filter passes all.
type Filter string

func filterOf(options *spec.Options) Filter {
	if options == nil || options.IsZero() {
		return ""
	}
	text, _ := json.Marshal(options) // it has only texts
	return Filter(text)
}

// Options is the reverse of filterOf.
func (f Filter) Options() (options spec.Options, err error) {
	if f != "" {
		err = json.Unmarshal([]byte(f), &options)
	}
	return options, err
}

// filtersInput reports whether mrrun itself applies --since and --until, since no mrreduce reads the input.
func (o *Options) filtersInput() bool {
	return !o.Period.IsZero() && (o.Map != "" || o.Aggregates == "")
}

// ownFilter returns the filter that mrrun applies as it reads.
func (o *Options) ownFilter() Filter {
	if !o.filtersInput() {
		return ""
	}
	return filterOf(&spec.Options{Period: o.Period, Zone: o.Zone})
}
